import { restartVm } from "../../../lib/kubevirt/lifecycle/restart.ts";
import { type Command, defineCommand } from "../../command.ts";
import { LIFECYCLE_FLAGS, LIFECYCLE_USAGE, runLifecycle } from "./lifecycle.ts";

const command: Command = defineCommand({
  summary: "Restart virtual machines, each in a new instance",
  usage: LIFECYCLE_USAGE,
  positionals: true,
  examples: ["keelson vm restart web --wait"],
  flags: {
    force: { help: "Give the guest no time to shut down" },
    ...LIFECYCLE_FLAGS,
  },
  run: (flags, names) =>
    runLifecycle(
      flags,
      names,
      (cluster, targets, common) => restartVm(cluster, targets, { ...common, force: flags.force }),
    ),
});
export default command;
