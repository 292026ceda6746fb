// Runs in the cluster, and keeps its namespace in step with the manifests that were put beside it:
//   keelson build cronjob shop-sync --script sync.ts --from-file manifests/ --schedule '*/10 * * * *' \
//     --allow get,create,update:leases --allow get,list,create,patch,delete:configmaps |
//     keelson apply -n shop -f -
import { apply, connect, loadManifests, withLock } from "@keelson/keelson";

const objects = await loadManifests(".");
await using cluster = await connect({ timeout: "5m", handleSignals: true });
// The lock also keeps out runs by hand, which the CronJob cannot.
const run = await withLock(
  cluster,
  "shop",
  ({ cluster }) => apply(cluster, objects, { prune: "shop" }),
);
if (!run.acquired) console.log(`Skipped: ${run.holder} has the lock`);
else for (const { action, ref } of run.value.results) console.log(action, ref.kind, ref.name);
