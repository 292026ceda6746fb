// Dumps the database, releases deploy/, and takes the release back if a smoke test fails:
//
//   deno run -A examples/release.ts
import { exec, get, loadManifests, release, revert } from "@keelson/keelson";
import { script } from "@keelson/keelson/script";

await script(async (cluster) => {
  if (await get(cluster, "sts/db")) {
    await exec(cluster, "sts/db", ["pg_dump", "shop"], { stdout: "before.sql" });
  }
  const report = await release(cluster, "shop", await loadManifests("deploy/"));
  try {
    await exec(cluster, "deploy/web", ["./smoke"]);
  } catch (error) {
    await revert(cluster, report);
    throw error;
  }
}, { namespace: "shop" });
