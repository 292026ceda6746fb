// Runs in the cluster, and keeps its namespace in step with the manifests that were put beside it:
//   keelson build cronjob shop-sync --script sync.ts --from-file manifests/ --schedule '*/10 * * * *' \
//     --allow get,create,update:leases --allow get,list,create,patch,delete:configmaps |
//     keelson apply -n shop -f -
import { apply, loadManifests, withLock } from "@keelson/keelson";
import { script } from "@keelson/keelson/script";

// The lock also keeps out runs by hand.
await script((cluster) =>
  withLock(cluster, "shop", async ({ cluster }) => {
    const { results } = await apply(cluster, await loadManifests("."), { prune: "shop" });
    for (const { action, ref } of results) console.log(action, ref.kind, ref.name);
  }), { timeout: "5m" });
