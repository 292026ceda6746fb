import { drain } from "../../lib/operations/drain.ts";
import { type Command, defineCommand } from "../command.ts";
import { writeToCluster } from "../session.ts";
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
    force: { help: "Evict pods that no controller will replace" },
    "ignore-daemonsets": { help: "Leave the pods of DaemonSets running" },
    "delete-emptydir-data": { help: "Evict pods with emptyDir volumes, whose data is lost" },
    "pod-selector": { value: "LABELS", help: "Only pods whose labels match" },
    "grace-period": { value: "SECONDS", integer: true, help: "How long a pod gets to stop" },
    "disable-eviction": { help: "Delete pods, ignoring disruption budgets" },
    "skip-wait-for-delete-timeout": {
      value: "SECONDS",
      integer: true,
      help: "Leave pods whose deletion is this late",
    },
    wait: { help: "With --wait=false, return once every eviction has been accepted" },
    ...NODE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const nodes = readNodes(words, flags);
    const overdueSeconds = flags["skip-wait-for-delete-timeout"];
    await writeToCluster(flags, (cluster, common) =>
      drain(cluster, nodes, {
        ...common,
        ...operationOptions(flags),
        force: flags.force,
        ignoreDaemonSets: flags["ignore-daemonsets"],
        deleteEmptyDirData: flags["delete-emptydir-data"],
        podSelector: flags["pod-selector"],
        gracePeriodSeconds: flags["grace-period"],
        disableEviction: flags["disable-eviction"],
        // As in kubectl, 0 turns it off.
        skipOverdueAfter: overdueSeconds ? `${overdueSeconds}s` : undefined,
      }));
  },
});
export default command;
