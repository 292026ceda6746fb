import { InputError } from "../../../lib/core/errors.ts";
import { resizeNodePool } from "../../../lib/gke/write_node_pools.ts";
import { type Command, defineCommand } from "../../command.ts";
import { POOL_WRITE_FLAGS, readName, writeToGke } from "./session.ts";

const command: Command = defineCommand({
  summary: "Set the number of nodes in each zone of a GKE node pool",
  usage: "POOL --num-nodes COUNT --cluster NAME --location NAME [FLAGS]",
  positionals: true,
  examples: ["keelson nodepool resize batch --num-nodes 0 --cluster main --region us-east1 -q"],
  flags: {
    "num-nodes": { value: "COUNT", integer: true, help: "Nodes per zone" },
    force: { help: "Resize although autoscaling is on" },
    ...POOL_WRITE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const { "num-nodes": count, force } = flags;
    if (count === undefined) throw new InputError("Give the nodes per zone with --num-nodes");
    const name = readName(words);
    await writeToGke(
      flags,
      (gke, common) => resizeNodePool(gke, name, count, { ...common, force }),
    );
  },
});
export default command;
