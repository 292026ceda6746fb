import { getNodePool } from "../../../lib/gke/read_node_pools.ts";
import { noSuchPool } from "../../../lib/gke/session.ts";
import { type Command, defineCommand } from "../../command.ts";
import { POOL_READ_FLAGS, printPools } from "./print_pools.ts";
import { readName, withGke } from "./session.ts";

const command: Command = defineCommand({
  summary: "Show one GKE node pool",
  usage: "POOL --cluster NAME --location NAME [FLAGS]",
  positionals: true,
  examples: ["keelson nodepool get web --cluster main --region us-east1 -o yaml > web.yaml"],
  flags: POOL_READ_FLAGS,
  async run(flags, words): Promise<void> {
    const name = readName(words);
    await withGke(flags, Infinity, async (gke) => {
      const pool = await getNodePool(gke, name, { timeout: flags.timeout });
      if (!pool) throw noSuchPool(gke, name);
      printPools(pool, flags.output);
    });
  },
});
export default command;
