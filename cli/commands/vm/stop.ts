import { stopVm } from "../../../lib/kubevirt/lifecycle/stop.ts";
import { type Command, defineCommand } from "../../command.ts";
import { LIFECYCLE_FLAGS, LIFECYCLE_USAGE, runLifecycle } from "./lifecycle.ts";

const command: Command = defineCommand({
  summary: "Stop virtual machines",
  usage: LIFECYCLE_USAGE,
  positionals: true,
  examples: ["keelson vm stop -l hours=office --wait", "keelson vm stop web --grace-period 0"],
  flags: {
    "grace-period": {
      value: "SECONDS",
      integer: true,
      help: "How long the guest gets to shut down; 0 cuts its power",
    },
    ...LIFECYCLE_FLAGS,
  },
  run: (flags, names) =>
    runLifecycle(
      flags,
      names,
      (cluster, targets, common) =>
        stopVm(cluster, targets, { ...common, gracePeriodSeconds: flags["grace-period"] }),
    ),
});
export default command;
