import { removeNodePool } from "../../../lib/gke/write_node_pools.ts";
import { type Command, defineCommand } from "../../command.ts";
import { POOL_WRITE_FLAGS, readName, writeToGke } from "./session.ts";

const command: Command = defineCommand({
  summary: "Delete a GKE node pool, and wait until it is gone",
  usage: "POOL --cluster NAME --location NAME [FLAGS]",
  positionals: true,
  examples: ["keelson nodepool delete old --project shop --cluster main --region us-east1"],
  flags: POOL_WRITE_FLAGS,
  async run(flags, words): Promise<void> {
    const name = readName(words);
    await writeToGke(flags, (gke, common) => removeNodePool(gke, name, common));
  },
});
export default command;
