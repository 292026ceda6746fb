import { escapeLine } from "../core/escape.ts";
import type { CallOptions } from "../core/options.ts";

/** What a copy moved. */
export interface CopyResult {
  /** How many files, not counting folders and symbolic links. */
  files: number;
  /** Their size in all. */
  bytes: number;
  /** One for each thing that was left out, such as a socket. */
  warnings: string[];
}

export class Tally {
  readonly result: CopyResult = { files: 0, bytes: 0, warnings: [] };
  readonly #onEvent: CallOptions["onEvent"];

  constructor(onEvent?: CallOptions["onEvent"]) {
    this.#onEvent = onEvent;
  }

  addFile(size: number): void {
    this.result.files++;
    this.result.bytes += size;
  }

  skip(name: string, why: string): void {
    const message = escapeLine(`Left out ${name}: ${why}`);
    this.result.warnings.push(message);
    this.#onEvent?.({ type: "warning", message });
  }
}
