import { uncordon } from "../../lib/operations/cordon.ts";
import { type Command, defineCommand } from "../command.ts";
import { writeToCluster } from "../session.ts";
import { NODE_FLAGS, operationOptions, readNodes } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Let nodes take new pods again",
  usage: "(NODE... | -l LABELS) [FLAGS]",
  positionals: true,
  examples: ["keelson uncordon node-1", "keelson uncordon -l pool=old"],
  flags: { wait: { help: "Wait until the nodes are Ready" }, ...NODE_FLAGS },
  async run(flags, words): Promise<void> {
    const nodes = readNodes(words, flags);
    await writeToCluster(
      flags,
      (cluster, common) => uncordon(cluster, nodes, { ...common, ...operationOptions(flags) }),
    );
  },
});
export default command;
