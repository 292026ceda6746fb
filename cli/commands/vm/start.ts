import { startVm } from "../../../lib/kubevirt/lifecycle/start.ts";
import { type Command, defineCommand } from "../../command.ts";
import { LIFECYCLE_FLAGS, LIFECYCLE_USAGE, runLifecycle } from "./lifecycle.ts";

const command: Command = defineCommand({
  summary: "Start virtual machines",
  usage: LIFECYCLE_USAGE,
  positionals: true,
  examples: ["keelson vm start web --wait", "keelson vm start -l hours=office --quiet"],
  flags: {
    paused: { help: "Hold the guest before its first instruction" },
    ...LIFECYCLE_FLAGS,
  },
  run: (flags, names) =>
    runLifecycle(
      flags,
      names,
      (cluster, targets, common) => startVm(cluster, targets, { ...common, paused: flags.paused }),
    ),
});
export default command;
