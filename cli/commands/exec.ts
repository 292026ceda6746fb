import { exec } from "../../lib/containers/exec.ts";
import { InputError } from "../../lib/core/errors.ts";
import { type Command, defineCommand, EXIT } from "../command.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { CONTAINER_FLAGS } from "./containers/flags.ts";
import { isClosedPipe, passThrough } from "./containers/pass_through.ts";

const command: Command = defineCommand({
  summary: "Run a command in a container, and exit with its code",
  usage: "(POD | KIND/NAME) [FLAGS] -- COMMAND [ARG...]",
  positionals: true,
  examples: [
    "keelson exec sts/db --stdout shop.sql -- pg_dump shop",
    "keelson exec -i sts/db -- psql shop < shop.sql",
  ],
  flags: {
    stdin: { short: "i", help: "Pass standard input to the command" },
    stdout: { value: "PATH", help: "Replace this file with the output, if the command succeeds" },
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
        stdout: flags.stdout ?? passThrough(1),
        stderr: passThrough(2),
        check: false,
        onEvent: printWarnings,
      });
      return code;
    } catch (error) {
      if (flags.stdout === undefined && isClosedPipe(error)) return EXIT.done;
      throw error;
    }
  },
});
export default command;
