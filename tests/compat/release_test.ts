// A release of two revisions in the format keelson.dev/release.v1. Its Job has run and is gone.
import assert from "node:assert/strict";
import { connect, get, release, releaseHistory, rollbackRelease } from "../../mod.ts";
import { namespace } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import stored from "./release_v1.json" with { type: "json" };

const sandbox = useSandbox({ controllers: false });

Deno.test("a release stored in format v1 repeats as unchanged, and is rolled back", async () => {
  const objects = [namespace("released"), ...stored.objects];
  const stdin = objects.map((object) => JSON.stringify(object)).join("\n");
  await sandbox.kubectl(["create", "-f", "-"], { stdin, check: true });
  using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "released" });
  assert.equal((await release(cluster, "shop", stored.inputs, { timeout: "30s" })).changed, false);
  const history = await releaseHistory(cluster, "shop");
  assert.deepEqual(history.map(({ revision, objects }) => [revision, objects.length]), [[1, 3], [
    2,
    3,
  ]]);
  await rollbackRelease(cluster, "shop", { timeout: "30s" });
  assert.equal((await get(cluster, "cm/settings")).data.mode, "old");
  assert.equal(await get(cluster, "job/migrate"), undefined);
});
