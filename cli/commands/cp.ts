import { stat } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { copyFrom, copyTo } from "../../lib/containers/copy.ts";
import { exec } from "../../lib/containers/exec.ts";
import { CommandFailedError } from "../../lib/containers/exec_result.ts";
import { NoProgramError } from "../../lib/containers/run_command.ts";
import { IsFolderError } from "../../lib/containers/transfer.ts";
import { InputError } from "../../lib/core/errors.ts";
import { type Command, defineCommand } from "../command.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { CONTAINER_FLAGS } from "./containers/flags.ts";
import { isClosedPipe, passThrough } from "./containers/pass_through.ts";
import { readPlace } from "./containers/place.ts";

const command: Command = defineCommand({
  summary: "Copy a file or a folder to or from a container; - is standard input or output",
  usage: "SOURCE DESTINATION [FLAGS]",
  positionals: true,
  examples: [
    "keelson cp cache-0:/data/dump.rdb dump.rdb",
    "keelson cp migrations sts/db:/tmp/migrations",
  ],
  flags: CONTAINER_FLAGS,
  async run(flags, words): Promise<void> {
    const [source = "", destination = ""] = words;
    const [from, to] = [readPlace(source), readPlace(destination)];
    const place = from ?? to;
    if (words.length !== 2 || !place || (from && to)) {
      throw new InputError("Give one local path and one in a container, as in web-0:/tmp/a ./a");
    }
    using cluster = await connectWith(flags, flags.timeout);
    const { target } = place;
    const options = {
      namespace: flags.namespace,
      container: flags.container,
      onEvent: printWarnings,
    };
    if (from && destination === "-") {
      const cat = ["cat", from.path.replace(/^-/, "./-")];
      return void await exec(cluster, target, cat, { ...options, stdout: passThrough(1) })
        .catch((error) => isClosedPipe(error) || Promise.reject(error));
    }
    if (to && source === "-") {
      // An archive gives a file's size before its bytes.
      const folder = await Deno.makeTempDir();
      try {
        await Deno.writeFile(join(folder, "input"), Deno.stdin.readable, {
          signal: cluster.signal,
        });
        return void await copyTo(cluster, target, join(folder, "input"), to.path, options);
      } finally {
        await Deno.remove(folder, { recursive: true });
      }
    }
    const copy = (path: string): Promise<unknown> =>
      from
        ? copyFrom(cluster, target, from.path, path, options)
        : copyTo(cluster, target, source, path, options);
    // As with kubectl, a file goes inside a folder that exists, and so does a folder that is sent.
    const inside = from
      ? join(destination, posix.basename(from.path))
      : `${place.path}/${basename(source)}`;
    const isNested = to && (await stat(source).catch(() => {}))?.isDirectory() &&
      await exec(cluster, target, ["test", "-d", to.path], options).then(() => true, isNotFolder);
    await copy(isNested ? inside : to?.path ?? destination)
      .catch((error) => error instanceof IsFolderError ? copy(inside) : Promise.reject(error));
  },
});
export default command;

function isNotFolder(error: unknown): false {
  if (error instanceof CommandFailedError || error instanceof NoProgramError) return false;
  throw error;
}
