import { buildConfigMap } from "../../../lib/builders/build.ts";
import { BUILD_FLAGS, readBuildOptions } from "../../build_flags.ts";
import { type Command, defineCommand } from "../../command.ts";
import { printData } from "../../print_data.ts";
import { printWarnings } from "../../progress.ts";

const command: Command = defineCommand({
  summary: "Print a ConfigMap made from literals and files",
  usage: "NAME [FLAGS]",
  positionals: true,
  examples: [
    "keelson build configmap settings --from-literal mode=fast --from-file nginx.conf",
    "keelson build configmap site --from-file public/ --append-hash | keelson apply -f -",
  ],
  flags: BUILD_FLAGS,
  async run(flags, words): Promise<void> {
    const options = { ...readBuildOptions(flags, words), onEvent: printWarnings };
    printData(await buildConfigMap(options), flags.output);
  },
});
export default command;
