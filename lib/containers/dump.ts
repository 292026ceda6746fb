import * as fs from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { Destination } from "./destination.ts";
import type { Sink } from "./run_command.ts";
import { IsFolderError } from "./transfer.ts";

/** A command's output on its way to a path. Unless it is committed, the path stays as it was. */
export interface Dump extends AsyncDisposable {
  write: Sink;
  commit(): Promise<void>;
}

export async function openDump(location: string | URL): Promise<Dump> {
  const local = location instanceof URL ? fileURLToPath(location) : location;
  const destination = await Destination.find(local);
  const { path, staged, existing } = destination;
  if (existing?.isDirectory() || /[/\\]$/.test(local)) throw new IsFolderError(local);
  // A device or a pipe has no contents to keep.
  const isDirect = existing && !existing.isFile();
  if (!existing) await fs.mkdir(dirname(path), { recursive: true });
  const file = isDirect
    ? await fs.open(path, "w")
    : await fs.open(staged, "wx", destination.modeFor(0o666));
  return {
    write: (data) => file.writeFile(data),
    async commit(): Promise<void> {
      await file.close();
      if (!isDirect) await destination.commit();
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await file.close().catch(() => {});
      await destination[Symbol.asyncDispose]();
    },
  };
}
