// Only type-checked. Each `@ts-expect-error` fails the check if its mistake goes unnoticed.
import type { V1ConfigMap, V1Deployment, V1NetworkPolicy } from "@kubernetes/client-node";
import * as keelson from "@keelson/keelson";

const { apply, buildVm, connect, get, list, loadManifests, waitFor, watch, withLock } = keelson;
await using cluster = await connect();

const web = await get<V1Deployment>(cluster, "deploy/web");
export const replicas: number | undefined = web?.spec?.replicas;
export const created: string | undefined = web?.metadata.creationTimestamp;
// @ts-expect-error: a model has no such field.
export const misspelt = web?.spec?.replicsa;

for (const policy of await list<V1NetworkPolicy>(cluster, "netpol")) {
  console.log(policy.metadata.name.length, policy.spec?.ingress?.[0]?.from?.length);
  // @ts-expect-error: JSON spells it `from`.
  console.log(policy.spec?.ingress?.[0]?._from);
}
for await (const { object } of watch<V1Deployment>(cluster, "deploy")) {
  console.log(object.status?.replicas);
}

const settings: V1ConfigMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
const vm = buildVm({ name: "db", image: "fedora", memory: "4Gi" });
const report = await apply(cluster, [...await loadManifests("deploy/"), vm, settings], {
  wait: true,
  prune: "shop",
});
export const changed: boolean = report.changed;
// @ts-expect-error: there is no such strategy.
await apply(cluster, vm, { strategy: "merge" });

export const one: string =
  (await waitFor(cluster, "certificate/shop-tls", { timeout: "5m" })).status.notAfter;
export const many: number = (await waitFor(cluster, report.results.map(({ ref }) => ref))).length;
if (web) await keelson.scale(cluster, web, 3);

const lock = await withLock(cluster, "nightly", () => Promise.resolve(1));
export const value: number | string = lock.acquired ? lock.value : lock.holder;
