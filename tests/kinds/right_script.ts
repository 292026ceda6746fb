// Only type-checked, beside the module that gadget_crd.yaml gives. All of it must compile.
import * as keelson from "@keelson/keelson";
import { apply, connect, get, list, type ObjectOf, patch, waitFor, watch } from "@keelson/keelson";
import * as kinds from "@keelson/keelson/kinds";
import { type Container, Deployment, Job, Node, Pod, StatefulSet } from "@keelson/keelson/kinds";
import { Gadget } from "./kinds.ts";

await using cluster = await connect();
const metadata = { name: "web" };
/** Compiles only for a value of that type, and not for `any`. */
const is =
  <Expected>() => <T extends Expected>(_: T, ..._any: 0 extends 1 & T ? [never] : []) => {};

const command = ["sleep", "1"] as const;
const sidecar: Container = {
  name: "b",
  imagePullPolicy: "Always",
  resources: { limits: { cpu: 1 } },
};
const template = { spec: { containers: [{ name: "a", command }, sidecar] } };
const manifest: Deployment = Deployment({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", creationTimestamp: null, annotations: undefined },
  spec: {
    selector: {},
    template,
    strategy: { rollingUpdate: { maxSurge: "25%", maxUnavailable: 0 } },
  },
  status: {},
});
const objects = [
  manifest,
  kinds.NetworkPolicy({ metadata, spec: { ingress: [{ from: [{ podSelector: {} }] }] } }),
  kinds.LimitRange({ metadata, spec: { limits: [{ type: "Container", default: { cpu: 0.5 } }] } }),
  kinds.Lease({ metadata, spec: { renewTime: "2030-01-01T00:00:00.000000Z" } }),
  kinds.Secret({ metadata, type: "example.com/own", stringData: { a: "b" } }),
  Gadget({ metadata, spec: { size: 1 } }),
  Gadget({
    metadata,
    spec: {
      size: 1,
      port: "http",
      owner: null,
      _hidden: true,
      marker: {},
      values: { any: [{ thing: 1 }] },
      anything: 3,
      partly: { known: 1, other: "text" },
      template: { apiVersion: "v1", kind: "ConfigMap", metadata: { labels: {} }, data: {} },
    },
  }),
];
const report = await apply(cluster, objects, {
  atomic: true,
  onEvent: (event) => event.type === "result" && console.log(event.result.object?.metadata.name),
});
await keelson.revert(cluster, report);
await keelson.runJob(cluster, Job({ metadata: { generateName: "a-" }, spec: { template } }));

const web = await waitFor(cluster, Deployment.named(`web-${Deno.pid}`, { namespace: "shop" }));
is<"Deployment">()(web.kind);
is<string[]>()([web.metadata.name, web.metadata.namespace, web.metadata.uid]);
is<string>()(web.metadata.creationTimestamp);
is<number>()(web.spec.replicas);
is<string | undefined>()(web.spec.template.spec.containers[0]?.resources?.limits?.cpu);
is<string[]>()(web.spec.template.spec.containers.map(({ image }) => image));
is<Deployment>()(web);
is<keelson.KubeObject>()(web);
is<ObjectOf<typeof Deployment>>()(web);
await apply(cluster, [web, Deployment({ ...web, spec: { ...web.spec, replicas: 0 } })]);

is<Pod[]>()(await list(cluster, Pod, { allNamespaces: true }));
is<Pod[]>()(await waitFor(cluster, Pod.where({ labelSelector: { app: "web" } })));
is<Pod[]>()(await waitFor(cluster, await list(cluster, Pod)));
is<Pod | undefined>()(await get(cluster, Pod.named("a")));
is<void>()(await waitFor(cluster, Pod, { for: "deleted" }));
is<number[]>()((await list(cluster, [Deployment, StatefulSet])).map(({ spec }) => spec.replicas));
for await (const { object } of watch(cluster, Pod)) is<string>()(object.status.phase);
for (const one of await waitFor(cluster, [Pod.named("a"), Deployment.named("web")])) {
  if (one.kind === "Pod") is<string>()(one.status.phase);
}

const gadget = await waitFor(cluster, Gadget.named("a"), { for: ({ spec }) => spec.size > 1 });
is<"fast" | "safe">()(gadget.spec.mode);
is<string>()(gadget.metadata.namespace);
is<boolean | undefined>()(gadget.spec._hidden);
is<number | undefined>()(gadget.spec.partly?.known);
console.log(gadget.spec.values?.any.thing, gadget.spec.partly?.other);

const containers = [{ name: "a", resources: { limits: { cpu: 1, memory: null } } }, {
  $patch: "delete",
}];
await patch(cluster, web, {
  metadata: { labels: { a: null } },
  spec: { template: { spec: { containers } } },
}, { type: "strategic" });
await patch(cluster, web, [{ op: "remove", path: "/spec/paused" }], { type: "json" });
await keelson.scale(cluster, Deployment.named("web"), 1);
await keelson.restart(cluster, [Deployment, StatefulSet.named("db")], { all: true });
await keelson.readLogs(cluster, Pod.where({ labelSelector: "app=web" }));
for await (const line of keelson.followLogs(cluster, web)) console.log(line);
await keelson.runJob(cluster, kinds.CronJob.named("backup"));
is<boolean>()(await keelson.canI(cluster, "list", Pod, { allNamespaces: true }));
await keelson.canI(cluster, "patch", Gadget.named("a"), { subresource: "status" });
is<number>()((await keelson.exec(cluster, Deployment.named("web"), ["true"])).code);
await keelson.exec(cluster, Pod.where({ labelSelector: "app=web" }), command);
await keelson.copyFrom(cluster, StatefulSet.named("db"), "/data", "data");
await keelson.copyTo(cluster, web, "data", "/data");
await using _forward = await keelson.portForward(cluster, kinds.Service.named("web"), 80);
await keelson.drain(cluster, Node.named("a"));
await keelson.remove(cluster, Gadget.where({ labelSelector: "old" }));
await keelson.setImage(cluster, Deployment.named("web"), { web: "web:2" });
await keelson.annotate(cluster, Pod, { a: null }, { all: true });
await keelson.update(cluster, Deployment.named("web"), ({ spec }) => spec.replicas++);
await keelson.update(cluster, Deployment.named("web"), ({ spec }) => spec.paused = true);
await keelson.update(cluster, kinds.ConfigMap, (one) => one.data = { a: "b" }, { all: true });
await keelson.update(cluster, web, (one) => ({ ...one, spec: { ...one.spec, replicas: 1 } }));
await keelson.update(cluster, web, async (one) => one.spec.replicas = await Promise.resolve(1));
await keelson.update(cluster, "deploy/web", (one) => one.spec.replicas++);
await keelson.update(cluster, [Deployment, StatefulSet], ({ spec }) => {
  for (const container of spec.template.spec.containers) {
    container.resources = { limits: { cpu: 1 } };
  }
});
await apply(cluster, keelson.exportable(web, { namespace: "copy" }));

// Targets with no type keep their loose results, whatever is inferred or given.
const untyped: keelson.Untyped = "deploy/web";
console.log((await get(cluster, "deploy/web"))?.status.readyReplicas);
console.log((await get(cluster, untyped))?.anything, (await waitFor(cluster, untyped)).length);
console.log((await waitFor(cluster, ["deploy/web", Pod.named("a")])).length);
console.log((await patch(cluster, untyped, { any: "thing" })).object?.anything);
export const count: number = await get<keelson.Untyped>(cluster, "deploy/web");
export const read: Awaited<ReturnType<typeof get<{ a: 1 }>>> = undefined;
await waitFor(cluster, "deploy/web", { for: (one: keelson.KubeObject) => one.status.ready });
export async function touch<T extends keelson.Target>(target: T): Promise<keelson.KubeObject[]> {
  await patch(cluster, target, { spec: (await get(cluster, target))?.spec });
  for await (const { object } of watch(cluster, target)) console.log(object.status.phase);
  await waitFor(cluster, target, { for: (object) => object.status.ready });
  await waitFor(cluster, [target], { for: (object) => object.status.ready });
  return await list(cluster, target);
}
