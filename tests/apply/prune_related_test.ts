// Deleting one object can take another along.
import assert from "node:assert/strict";
import { apply, type Cluster, get, type Manifest, patch } from "../../mod.ts";
import { actions, configMap, secret } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });
const prune = "app";

async function adopt(cluster: Cluster, owner: string, dependent: Manifest): Promise<void> {
  const { apiVersion, kind, metadata: { name, uid } } = (await get(cluster, owner))!;
  const ownerReferences = [{ apiVersion, kind, name, uid }];
  await patch(cluster, dependent, { metadata: { ownerReferences } }, { type: "merge" });
}

Deno.test("the owner of an input is spared until it lets go", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [configMap("generator"), secret("it")], { prune });
  await adopt(cluster, "cm/generator", secret("it"));
  const { results } = await apply(cluster, secret("it"), { prune });
  assert.match(String(results[1]?.warnings), /Not pruned. It owns Secret it/);
  assert(await get(cluster, "cm/generator"));
  await patch(cluster, "secret/it", { metadata: { ownerReferences: null } });
  assert.deepEqual(actions(await apply(cluster, secret("it"), { prune })), [
    "unchanged",
    "deleted",
  ]);
});

Deno.test("the owner of a spared owner is spared too", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [configMap("top"), configMap("middle"), secret("it")], { prune });
  await adopt(cluster, "cm/top", configMap("middle"));
  await adopt(cluster, "cm/middle", secret("it"));
  const report = await apply(cluster, secret("it"), { prune });
  assert.deepEqual(actions(report), ["unchanged", "skipped", "skipped"]);
});

Deno.test("the owner of a dropped claim goes only if the claim may", async () => {
  const cluster = await sandbox.namespace();
  const claim = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  };
  await apply(cluster, [secret("it"), configMap("database"), claim], { prune });
  await adopt(cluster, "cm/database", claim);
  const spared = await apply(cluster, secret("it"), { prune });
  assert.deepEqual(actions(spared), ["unchanged", "skipped", "skipped"]);
  const allowDataLoss = ["PersistentVolumeClaim"] as const;
  const pruned = await apply(cluster, secret("it"), { prune, allowDataLoss });
  assert.deepEqual(actions(pruned), ["unchanged", "deleted", "deleted"]);
});

Deno.test("an object survives moving to another API group that serves it", async () => {
  const cluster = await sandbox.namespace();
  const event = { kind: "Event", metadata: { name: "it" } };
  const involvedObject = { kind: "Pod", name: "it", namespace: cluster.namespace };
  await apply(cluster, { ...event, apiVersion: "v1", involvedObject }, { prune });
  const moved = await apply(cluster, { ...event, apiVersion: "events.k8s.io/v1" }, { prune });
  assert.deepEqual(actions(moved), ["unchanged"]);
  assert(await get(cluster, "event/it"));
  const { members } = (await get(cluster, "cm/keelson-set-app"))!.data;
  assert.deepEqual(Object.keys(JSON.parse(members)), ["Event.events.k8s.io"]);
});
