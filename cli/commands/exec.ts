import { write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { exec } from "../../lib/containers/exec.ts";
import { InputError } from "../../lib/core/errors.ts";
import { type Command, defineCommand, EXIT } from "../command.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { CONTAINER_FLAGS } from "./containers/flags.ts";

const RETRY_MS = 5;

const command: Command = defineCommand({
  summary: "Run a command in a container, and exit with its code",
  usage: "(POD | KIND/NAME) [FLAGS] -- COMMAND [ARG...]",
  positionals: true,
  examples: [
    "keelson exec sts/db -- pg_dump shop > shop.sql",
    "keelson exec -i sts/db -- psql shop < shop.sql",
  ],
  flags: {
    stdin: { short: "i", help: "Pass standard input to the command" },
    ...CONTAINER_FLAGS,
  },
  async run(flags, [target, ...words]): Promise<number> {
    if (target === undefined || words.length === 0) {
      throw new InputError("Name a pod or a workload and a command, as in deploy/web -- ls -l");
    }
    using cluster = await connectWith(flags, flags.timeout);
    try {
      const { code } = await exec(cluster, target, words, {
        container: flags.container,
        stdin: flags.stdin ? Deno.stdin.readable : undefined,
        stdout: passThrough(1),
        stderr: passThrough(2),
        check: false,
        onEvent: printWarnings,
      });
      return code;
    } catch (error) {
      // A reader that closes the pipe, as `head` does, has all that it wanted.
      if ((error as { cause?: { code?: string } }).cause?.code === "EPIPE") return EXIT.done;
      throw error;
    }
  },
});
export default command;

/** The bytes as they are: they may be an archive, so unlike our own output they are not escaped. */
function passThrough(descriptor: number): WritableStream<Uint8Array> {
  return new WritableStream({
    async write(bytes): Promise<void> {
      for (let sent = 0; sent < bytes.length;) {
        try {
          sent += (await promisify(write)(descriptor, bytes.subarray(sent))).bytesWritten;
        } catch (error) {
          // A parent may hand us a pipe that is set not to block.
          if ((error as { code?: string }).code !== "EAGAIN") throw error;
          await sleep(RETRY_MS);
        }
      }
    },
  });
}
