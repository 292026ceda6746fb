import { InputError, type Problem } from "../core/errors.ts";
import type { Origin } from "../core/origin.ts";

export const MOST_BYTES = 64 * 2 ** 20;
export const MOST_OBJECTS = 50_000;
export const MOST_LEVELS = 200;
// The parser keeps tens of bytes for each line, blank ones too, in a long value or after an error.
export const MOST_LINES = 5_000_000;

const MESSAGES = {
  bytes: "The input is larger than the limit of 64 MiB; split it over several runs",
  objects: "The input has more than the limit of 50,000 objects; split it over several runs",
  levels: "The input is nested deeper than the limit of 200 levels",
  lines: "A YAML document is longer than the limit of 5,000,000 lines; split it with ---",
  aliases: "YAML aliases expand the input beyond the limit of 64 MiB",
};

/** Unlike any other problem, this one ends the reading: looking for more could take for ever. */
export class LimitError extends InputError {
  constructor(limit: keyof typeof MESSAGES, origin: Origin = {}) {
    super([{ ...origin, message: MESSAGES[limit] }]);
  }
}

/** What is left of the limits, which hold for all the sources of one call together. */
export class Allowance {
  #bytes = MOST_BYTES;
  #objects = MOST_OBJECTS;

  get bytesLeft(): number {
    return this.#bytes;
  }

  spendBytes(count: number, origin: Origin, limit: "bytes" | "aliases" = "bytes"): void {
    this.#bytes -= count;
    if (this.#bytes < 0) throw new LimitError(limit, origin);
  }

  spendObjects(count: number, origin: Origin): void {
    this.#objects -= count;
    if (this.#objects < 0) throw new LimitError("objects", origin);
  }
}

/** Notes bad input so that reading can go on, and throws anything else again. */
export function noteProblem(error: unknown, problems: Problem[]): void {
  if (!(error instanceof InputError) || error instanceof LimitError) throw error;
  problems.push(...error.problems);
}
