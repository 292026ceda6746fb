import { pauseVm } from "../../../lib/kubevirt/lifecycle/pause.ts";
import { type Command, defineCommand } from "../../command.ts";
import { LIFECYCLE_FLAGS, LIFECYCLE_USAGE, runLifecycle } from "./lifecycle.ts";

const command: Command = defineCommand({
  summary: "Freeze running virtual machines",
  usage: LIFECYCLE_USAGE,
  positionals: true,
  examples: ["keelson vm pause web --wait"],
  flags: LIFECYCLE_FLAGS,
  run: (flags, names) => runLifecycle(flags, names, pauseVm),
});
export default command;
