// What the two directions of a copy share.
import type { Cluster } from "../cluster/cluster.ts";
import { FailedError, InputError } from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import type { CallOptions } from "../core/options.ts";
import type { Container } from "./pick_pod.ts";
import { type CommandOptions, describeExit, NoProgramError, runCommand } from "./run_command.ts";

/** Set-user-ID and the like are dropped, since a copy may get another owner. */
export const PERMISSIONS = 0o777;
export const OWNER_ACCESS = 0o700;
/** Starts the name of whatever is not whole yet. */
export const STAGING_PREFIX = ".keelson-";

export interface Transfer {
  cluster: Cluster;
  /** Finds it on the first call, so that local mistakes are found before any request. */
  container(): Promise<Container>;
  options: CallOptions;
  tally: Tally;
}

/** What a copy moved. */
export interface CopyResult {
  /** How many files, not counting folders and symbolic links. */
  files: number;
  /** Their size in all. */
  bytes: number;
  /** One for each thing that was left out, such as a socket. */
  warnings: string[];
}

/** A file's destination is a folder. */
export class IsFolderError extends InputError {
  constructor(path: string) {
    super(`Cannot copy a file to ${path}, which is a folder: give the file's own new path`);
  }
}

export class Tally {
  readonly result: CopyResult = { files: 0, bytes: 0, warnings: [] };

  constructor(readonly onEvent: CallOptions["onEvent"]) {}

  addFile(size: number): void {
    this.result.files++;
    this.result.bytes += size;
  }

  skip(name: string, why: string): void {
    const message = escapeLine(`Left out ${name}: ${why}`);
    this.result.warnings.push(message);
    this.onEvent?.({ type: "warning", message });
  }
}

export async function runTar(
  transfer: Transfer,
  command: string[],
  streams: CommandOptions,
): Promise<void> {
  const { cluster, options } = transfer;
  const container = await transfer.container();
  const exit = await runCommand(cluster, container, command, { ...options, ...streams })
    .catch((error) =>
      Promise.reject(error instanceof NoProgramError ? noTarError(container) : error)
    );
  if (exit.code === 0) return;
  throw new FailedError(`Cannot copy: tar in ${container.label} ${describeExit(exit)}`);
}

export function notUtf8Error(name: string): FailedError {
  return new FailedError(
    `Cannot copy: the name ${JSON.stringify(name)} is not UTF-8; rename it, or stream an archive ` +
      "through exec",
  );
}

export function noTarError({ label }: Container): FailedError {
  return new FailedError(
    `Cannot copy: ${label} has no tar; use a container that has one and shares the volume, or ` +
      "stream one file through exec",
  );
}

/** `..` is left for the container to resolve, since what comes before it may be a link. */
export function splitRemote(path: string): { folder: string; name: string } {
  const [, folder = "", name = ""] = /^(.*\/)?([^/]+)\/*$/s.exec(path) ?? [];
  if (["", ".", ".."].includes(name)) return { folder: path, name: "." };
  return { folder: folder || "./", name };
}
