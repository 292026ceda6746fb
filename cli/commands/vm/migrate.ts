import { migrateVm } from "../../../lib/kubevirt/lifecycle/migrate.ts";
import { type Command, defineCommand } from "../../command.ts";
import { readPairs } from "../../input.ts";
import { LIFECYCLE_FLAGS, LIFECYCLE_USAGE, runLifecycle } from "./lifecycle.ts";

const command: Command = defineCommand({
  summary: "Move running virtual machines to other nodes",
  usage: LIFECYCLE_USAGE,
  positionals: true,
  examples: [
    "keelson vm migrate web --wait",
    "keelson vm migrate web --node-selector kubernetes.io/hostname=node-2",
  ],
  flags: {
    "node-selector": {
      value: "KEY=VALUE",
      multiple: true,
      help: "A label that the new node must have",
    },
    ...LIFECYCLE_FLAGS,
  },
  run: (flags, names) =>
    runLifecycle(
      flags,
      names,
      (cluster, targets, common) =>
        migrateVm(cluster, targets, {
          ...common,
          nodeSelector: flags["node-selector"] &&
            readPairs("--node-selector", flags["node-selector"]),
        }),
    ),
});
export default command;
