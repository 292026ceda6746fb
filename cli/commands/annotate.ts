import { annotate } from "../../lib/operations/label.ts";
import type { Command } from "../command.ts";
import { metadataCommand } from "./operations/metadata_command.ts";

const command: Command = metadataCommand(annotate, "Set or remove annotations", [
  "keelson annotate deploy/web kubernetes.io/change-cause='Release 42'",
  "keelson annotate namespace preview-7 example.com/expires-",
]);
export default command;
