// What the two directions of a copy share.
import type { Cluster } from "../cluster/cluster.ts";
import { FailedError, InputError } from "../core/errors.ts";
import type { CallOptions } from "../core/options.ts";
import type { Container } from "./pick_pod.ts";
import {
  type CommandOptions,
  describeExit,
  type Exit,
  NoProgramError,
  runCommand,
} from "./run_command.ts";
import type { Tally } from "./tally.ts";

export interface Transfer {
  cluster: Cluster;
  /** Finds it on the first call, so that local mistakes are found before any request. */
  container(): Promise<Container>;
  options: CallOptions;
  tally: Tally;
}

/** A file's destination is a folder. */
export class IsFolderError extends InputError {
  constructor(path: string) {
    super(`Cannot copy a file to ${path}, which is a folder: give the file's own new path`);
  }
}

/** Resolves with `undefined` if the container has no such program. */
export async function tryCommand(
  { cluster, container, options }: Transfer,
  command: string[],
  streams?: CommandOptions,
): Promise<Exit | undefined> {
  return await runCommand(cluster, await container(), command, { ...options, ...streams })
    .catch((error) => error instanceof NoProgramError ? undefined : Promise.reject(error));
}

export async function runTar(
  transfer: Transfer,
  command: string[],
  streams: CommandOptions,
): Promise<void> {
  const exit = await tryCommand(transfer, command, streams);
  const container = await transfer.container();
  if (!exit) throw noTarError(container);
  if (exit.code === 0) return;
  throw new FailedError(`Cannot copy: tar in ${container.label} ${describeExit(exit)}`);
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
  return ["", ".", ".."].includes(name) ? { folder: path, name: "." } : {
    folder: folder || "./",
    name,
  };
}
