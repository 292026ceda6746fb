import { listNodePools } from "../../../lib/gke/read_node_pools.ts";
import { type Command, defineCommand } from "../../command.ts";
import { POOL_READ_FLAGS, printPools } from "./print_pools.ts";
import { withGke } from "./session.ts";

const command: Command = defineCommand({
  summary: "List the node pools of a GKE cluster",
  usage: "--cluster NAME --location NAME [FLAGS]",
  examples: ["keelson nodepool list --project shop --cluster main --zone us-east1-b"],
  flags: POOL_READ_FLAGS,
  async run(flags): Promise<void> {
    const { timeout, output } = flags;
    printPools(await withGke(flags, Infinity, (gke) => listNodePools(gke, { timeout })), output);
  },
});
export default command;
