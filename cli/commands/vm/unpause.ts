import { unpauseVm } from "../../../lib/kubevirt/lifecycle/pause.ts";
import { type Command, defineCommand } from "../../command.ts";
import { LIFECYCLE_FLAGS, LIFECYCLE_USAGE, runLifecycle } from "./lifecycle.ts";

const command: Command = defineCommand({
  summary: "Let paused virtual machines run on",
  usage: LIFECYCLE_USAGE,
  positionals: true,
  examples: ["keelson vm unpause web --wait"],
  flags: LIFECYCLE_FLAGS,
  run: (flags, names) => runLifecycle(flags, names, unpauseVm),
});
export default command;
