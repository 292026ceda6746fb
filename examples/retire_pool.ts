// Moves the pods off a GKE node pool, within their disruption budgets, and then deletes the pool:
//
//   deno run -A examples/retire_pool.ts gke.json old
//
// gke.json holds the options of connectGke, and KUBECONFIG must lead to the same cluster.
// If the script is interrupted, run it again.
import {
  applyNodePool,
  connect,
  connectGke,
  drain,
  getNodePool,
  list,
  removeNodePool,
  resizeNodePool,
} from "@keelson/keelson";
import { Node } from "@keelson/keelson/kinds";

const [settings, name] = Deno.args;
if (!settings || !name) throw new Error("Usage: retire_pool.ts SETTINGS POOL");

const gke = connectGke(JSON.parse(await Deno.readTextFile(settings)));
await using cluster = await connect();

// An autoscaler would answer the evictions with new nodes in this very pool.
const pool = await getNodePool(gke, name);
if (pool?.autoscaling?.enabled) await applyNodePool(gke, { name, autoscaling: { enabled: false } });

const nodes = Node.where({ labelSelector: { "cloud.google.com/gke-nodepool": name } });
if ((await list(cluster, nodes)).length > 0) {
  await drain(cluster, nodes, { ignoreDaemonSets: true, timeout: "1h" });
} else if (pool && (await resizeNodePool(gke, name, 0, { dryRun: true })).changed) {
  throw new Error(`GKE has nodes in ${name}, but the cluster of KUBECONFIG has none of them`);
}

const { changed } = await removeNodePool(gke, name);
console.log(changed ? `Retired ${name}` : `There is no pool ${name}`);
