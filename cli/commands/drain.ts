import { drain } from "../../lib/operations/drain.ts";
import { type Command, defineCommand } from "../command.ts";
import { writeToCluster } from "../session.ts";
import { EVICTION_FLAGS, evictionOptions } from "./operations/eviction_flags.ts";
import { NODE_FLAGS, operationOptions, readNodes } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Cordon nodes and evict their pods, within disruption budgets",
  usage: "(NODE... | -l LABELS) [FLAGS]",
  positionals: true,
  examples: [
    "keelson drain node-1 --ignore-daemonsets",
    "keelson drain -l pool=old --ignore-daemonsets --delete-emptydir-data --timeout 30m",
  ],
  flags: {
    ...EVICTION_FLAGS,
    "ignore-daemonsets": { help: "Leave the pods of DaemonSets running" },
    "pod-selector": { value: "LABELS", help: "Only pods whose labels match" },
    "grace-period": { value: "SECONDS", integer: true, help: "How long a pod gets to stop" },
    "disable-eviction": { help: "Delete pods, ignoring disruption budgets" },
    "wait-for-replacements": {
      help: "Go on only once the evicted pods' workloads are ready again",
    },
    wait: { help: "With --wait=false, return once every eviction has been accepted" },
    ...NODE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const nodes = readNodes(words, flags);
    await writeToCluster(flags, (cluster, common) =>
      drain(cluster, nodes, {
        ...common,
        ...operationOptions(flags),
        ...evictionOptions(flags),
        ignoreDaemonSets: flags["ignore-daemonsets"],
        podSelector: flags["pod-selector"],
        gracePeriodSeconds: flags["grace-period"],
        disableEviction: flags["disable-eviction"],
        waitForReplacements: flags["wait-for-replacements"],
      }));
  },
});
export default command;
