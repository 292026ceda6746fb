import { cordon } from "../../lib/operations/cordon.ts";
import { type Command, defineCommand } from "../command.ts";
import { writeToCluster } from "../session.ts";
import { NODE_FLAGS, operationOptions, readNodes } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Keep new pods off nodes",
  usage: "(NODE... | -l LABELS) [FLAGS]",
  positionals: true,
  examples: ["keelson cordon node-1", "keelson cordon -l pool=old"],
  flags: { wait: { help: "Adds nothing, since a cordon takes effect at once" }, ...NODE_FLAGS },
  async run(flags, words): Promise<void> {
    const nodes = readNodes(words, flags);
    await writeToCluster(
      flags,
      (cluster, common) => cordon(cluster, nodes, { ...common, ...operationOptions(flags) }),
    );
  },
});
export default command;
