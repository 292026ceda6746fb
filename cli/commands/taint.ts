import { taint } from "../../lib/operations/taint.ts";
import { type Command, defineCommand } from "../command.ts";
import { writeToCluster } from "../session.ts";
import { NODE_FLAGS, operationOptions, readNodes } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Add, update or remove the taints of nodes",
  usage: "(NODE... | -l LABELS) (KEY[=VALUE]:EFFECT | KEY[:EFFECT]-)... [FLAGS]",
  positionals: true,
  examples: ["keelson taint node-1 dedicated=db:NoSchedule", "keelson taint -l pool=db dedicated-"],
  flags: {
    overwrite: { help: "With --overwrite=false, refuse to change a taint's value" },
    replace: { help: "Remove all other taints, except those that Kubernetes sets" },
    wait: { help: "Wait until the pods that a NoExecute taint expels are gone" },
    ...NODE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    // kubectl wants the kind first.
    const rest = /^(no|nodes?)$/.test(words[0] ?? "") ? words.slice(1) : words;
    const { taints = [], names = [] } = Object.groupBy(
      rest,
      (word) => /[=:]|-$/.test(word) ? "taints" : "names",
    );
    const nodes = readNodes(names, flags);
    const own = { ...operationOptions(flags), overwrite: flags.overwrite, replace: flags.replace };
    await writeToCluster(
      flags,
      (cluster, common) => taint(cluster, nodes, taints, { ...common, ...own }),
    );
  },
});
export default command;
