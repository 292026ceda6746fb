import { buildSecret } from "../../../lib/builders/build.ts";
import { InputError } from "../../../lib/core/errors.ts";
import { BUILD_FLAGS, readBuildOptions } from "../../build_flags.ts";
import { type Command, defineCommand } from "../../command.ts";
import { printData } from "../../print_data.ts";
import { printWarnings } from "../../progress.ts";

const command: Command = defineCommand({
  summary: "Print a Secret made from literals and files, with its real values",
  usage: "NAME [FLAGS]",
  positionals: true,
  examples: [
    "keelson build secret db --from-env-file db.env | keelson apply -f -",
    "keelson build secret shop-tls --type kubernetes.io/tls --from-file tls.crt,tls.key",
  ],
  flags: {
    ...BUILD_FLAGS,
    type: { value: "TYPE", help: "The Secret's type, such as kubernetes.io/tls" },
  },
  async run(flags, words): Promise<void> {
    const options = { ...readBuildOptions(flags, words), type: flags.type, onEvent: printWarnings };
    // This is what the shell makes of password=$UNSET.
    const [empty] = Object.entries(options.literals ?? {}).find(([, value]) => value === "") ?? [];
    if (empty && flags.strict !== false) {
      throw new InputError(
        `The value of "${empty}" is empty, as from an unset variable. If that is meant, use --strict=false`,
      );
    }
    printData(await buildSecret(options), flags.output);
  },
});
export default command;
