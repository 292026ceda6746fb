import { label } from "../../lib/operations/label.ts";
import type { Command } from "../command.ts";
import { metadataCommand } from "./operations/metadata_command.ts";

const command: Command = metadataCommand(label, "Set or remove labels", [
  "keelson label deploy/web tier=front owner-",
  "keelson label pods -A -l app=web audited=true",
]);
export default command;
