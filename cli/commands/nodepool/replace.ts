import { InputError } from "../../../lib/core/errors.ts";
import { replaceNodePool } from "../../../lib/operations/replace_node_pool.ts";
import { type Command, defineCommand } from "../../command.ts";
import { CLUSTER_FLAGS } from "../../flags.ts";
import { connectWith } from "../../session.ts";
import { EVICTION_FLAGS, evictionOptions } from "../operations/eviction_flags.ts";
import { loadFiles, POOL_FILE_FLAGS } from "./files.ts";
import { POOL_WRITE_FLAGS, readName, writeToGke } from "./session.ts";

const { namespace: _, ...KUBECONFIG_FLAGS } = CLUSTER_FLAGS;

const command: Command = defineCommand({
  summary: "Move a GKE node pool's pods to a new pool, then delete it",
  usage: "OLD -f PATH --cluster NAME --location NAME [FLAGS]",
  positionals: true,
  examples: ["keelson nodepool replace web -f web-spot.yaml --cluster main --region us-east1"],
  flags: {
    ...POOL_FILE_FLAGS,
    ...EVICTION_FLAGS,
    "stuck-timeout": {
      value: "DURATION",
      help: "Give up once a pod has been stuck this long (default 10m)",
    },
    ...POOL_WRITE_FLAGS,
    ...KUBECONFIG_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const old = readName(words);
    await writeToGke(flags, async (gke, common) => {
      const [desired, other] = await loadFiles(gke, flags.filename);
      if (!desired || other) throw new InputError("Give just one node pool with -f: the new one");
      using cluster = await connectWith(flags);
      const options = { ...common, ...evictionOptions(flags) };
      return await replaceNodePool(gke, cluster, old, desired, options);
    });
  },
});
export default command;
