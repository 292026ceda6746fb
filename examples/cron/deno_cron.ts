/// <reference lib="deno.unstable" />
// Keeps the namespace `shop` in step with a folder, for as long as this process runs:
//   deno run --unstable-cron -A examples/cron/deno_cron.ts
import { apply, CancelledError, connect, loadManifests, withLock } from "@keelson/keelson";

async function sync(): Promise<void> {
  const objects = await loadManifests(new URL("manifests/", import.meta.url));
  // A connection for each run, so that each has its own deadline.
  await using cluster = await connect({ namespace: "shop", timeout: "5m", handleSignals: true });
  const run = await withLock(
    cluster,
    "shop",
    ({ cluster }) => apply(cluster, objects, { prune: "shop" }),
  ).finally(() => {
    // A signal stops only this run, and the scheduler would carry on. The lock is free by now.
    if (cluster.signal.reason instanceof CancelledError) Deno.exit(1);
  });
  if (!run.acquired) return console.log(`Skipped: ${run.holder} has the lock`);
  for (const { changed, action, ref } of run.value.results) {
    if (changed) console.log(`${action} ${ref.kind} ${ref.name}`);
  }
}

Deno.cron("sync shop", "*/10 * * * *", sync);
