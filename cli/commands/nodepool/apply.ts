import { type Command, defineCommand } from "../../command.ts";
import { applyFiles, POOL_FILE_FLAGS } from "./files.ts";
import { POOL_WRITE_FLAGS, writeToGke } from "./session.ts";

const command: Command = defineCommand({
  summary: "Create GKE node pools, or change what differs",
  usage: "-f PATH... --cluster NAME --location NAME [FLAGS]",
  examples: [
    "keelson nodepool apply -f pools.yaml --project shop --cluster main --region us-east1",
  ],
  flags: {
    ...POOL_FILE_FLAGS,
    recreate: { help: "Delete a pool and create it again if GKE cannot change it in place" },
    ...POOL_WRITE_FLAGS,
  },
  async run(flags): Promise<void> {
    const { filename, recreate } = flags;
    await writeToGke(flags, (gke, common) => applyFiles(gke, filename, { ...common, recreate }));
  },
});
export default command;
