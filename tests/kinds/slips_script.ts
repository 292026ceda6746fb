// Only type-checked, beside the module that gadget_crd.yaml gives. A line that ends in a comment
// must have one error, at the code that the comment repeats. No other line may have any.
import * as keelson from "@keelson/keelson";
import { apply, connect, get, list, patch, update, waitFor, watch } from "@keelson/keelson";
import * as kinds from "@keelson/keelson/kinds";
import { Gadget } from "./kinds.ts";

const { ConfigMap, Deployment, NetworkPolicy, Pod, Service, StatefulSet } = kinds;
const { log } = console;
await using cluster = await connect();
const metadata = { name: "web" };
const container = { name: "web", image: "nginx" };
const spec = { selector: {}, template: { spec: { containers: [container] } } };

// Writing a built-in kind
Deployment({ metadata, spec: { ...spec, replicaz: 3 } }); // replicaz
Deployment({ metadata, spec: { ...spec, replicas: "three" } }); // replicas
Deployment({ metadata, spec: { ...spec, strategy: { type: "Recreat" } } }); // type
Deployment({ metadata, spec: { ...spec, strategy: { type: "OnDelete" } } }); // type
Deployment({ metadata, spec: { ...spec, serviceName: "db" } }); // serviceName
Deployment({ metadata, spec: { selector: {} } }); // spec
Deployment({ metadata, spec, data: {} }); // data
Deployment({ metadata, spec, kind: "Deploymnet" }); // kind
Deployment({ metadata: { name: "web", lables: {} } }); // lables
Deployment({ metadata: { name: "web", labels: { version: 1 } } }); // version
await apply(cluster, { kind: "Pod", metadata: { name: "web", lables: {} } }); // lables
await apply(cluster, [{ kind: "Pod", metadata: { name: "web", lables: {} } }]); // [
log((await apply(cluster, ConfigMap({ metadata }))).results[0]?.object?.dta); // dta
log((await get(cluster, "pod/web"))?.metadata.lables); // lables
Deployment({ metadata: { namespace: "shop" } }); // metadata
Pod({ metadata, spec: { containers: [{ ...container, imagePullPolicy: "Allways" }] } }); // imagePullPolicy
Pod({ metadata, spec: { containers: [{ name: "a", env: [{ name: "A", value: 1 }] }] } }); // value
Pod({ metadata, spec: { containers: [{ name: "a", resources: { limits: { cpu: true } } }] } }); // cpu
Service({ metadata, spec: { type: "Loadbalancer" } }); // type
Service({ metadata, spec: { ports: [{ port: 80, protocol: "tcp" }] } }); // protocol
ConfigMap({ metadata, stringData: {} }); // stringData
NetworkPolicy({ metadata, spec: { ingress: [{ _from: [] }] } }); // _from
Deployment.where({ labelSelecter: "app=web" }); // labelSelecter
await patch(cluster, Deployment.named("web"), { spec: { replicaz: 3 } }); // replicaz
await patch(cluster, Deployment.named("web"), { spec: { replicas: "3" } }); // replicas
await update(cluster, Deployment, (one) => one.spec.replicaz = 3); // replicaz
await update(cluster, Deployment, ({ spec }) => spec.replicas = "3"); // spec
await update(cluster, Deployment, (one) => ({ ...one, spec: { ...one.spec, replicas: "3" } })); // (

// Reading a built-in kind
const web = await waitFor(cluster, Deployment.named(Deno.args.join("-")));
log(web.sepc); // sepc
log(web.length); // length
log(web.spec.replicas.length); // length
log(web.spec.strategy?.type === "Recreat"); // web
log(web.spec.clusterIP); // clusterIP
log((await get(cluster, Service.named("web")))?.spec.replicas); // replicas
log((await get(cluster, web))?.sepc); // sepc
log((await get(cluster, Deployment({ metadata, spec })))?.sepc); // sepc
log((await list(cluster, Pod)).map((pod) => pod.status.phase === "running")); // pod
log((await list(cluster, [Deployment, StatefulSet]))[0]?.spec.strategy); // strategy
log((await waitFor(cluster, Pod)).metadata); // metadata
log((await patch(cluster, Pod.named("a"), {})).object?.sepc); // sepc
await waitFor(cluster, Pod.named("a"), { for: (pod) => pod.status.ready }); // ready
await waitFor(cluster, Pod.where({ labelSelector: "a" }), { for: (pod) => !pod.sepc }); // sepc
await waitFor(cluster, [Pod.named("a"), Service.named("a")], { for: (one) => !one.data }); // data
for await (const { object } of watch(cluster, Pod)) log(object.sepc); // sepc
export const service: kinds.Service = web; // service

// Reading the report of a write
const first = async <T>(report: Promise<keelson.Report<T>>) => (await report).results[0]?.object;
log((await first(update(cluster, Pod, () => {})))?.sepc); // sepc
log((await first(keelson.label(cluster, [Pod.named("a")], { a: "b" })))?.sepc); // sepc
log((await first(keelson.annotate(cluster, Pod, { a: null })))?.sepc); // sepc
log((await first(keelson.setImage(cluster, web, { web: "web:2" })))?.sepc); // sepc
log((await first(keelson.scale(cluster, Deployment.named("web"), 1)))?.sepc); // sepc
log((await first(keelson.restart(cluster, StatefulSet.named("db"))))?.sepc); // sepc
log((await first(keelson.rollback(cluster, Deployment.named("web"))))?.sepc); // sepc
log((await first(keelson.remove(cluster, Pod.where({ labelSelector: "a" }))))?.sepc); // sepc
log((await first(keelson.cordon(cluster, kinds.Node.named("a"))))?.sepc); // sepc
log((await first(keelson.uncordon(cluster, kinds.Node)))?.sepc); // sepc
log((await first(keelson.taint(cluster, kinds.Node, "a:NoSchedule")))?.sepc); // sepc

// The calls on VMs
type Vm = { apiVersion: "kubevirt.io/v1"; kind: "VirtualMachine"; metadata: kinds.Metadata };
const vm = kinds.defineKind<Vm>("kubevirt.io/v1", "VirtualMachine").named("a");
log((await first(keelson.startVm(cluster, vm)))?.sepc); // sepc
log((await first(keelson.stopVm(cluster, [vm])))?.sepc); // sepc
log((await first(keelson.restartVm(cluster, vm)))?.sepc); // sepc
log((await first(keelson.pauseVm(cluster, vm)))?.sepc); // sepc
log((await first(keelson.unpauseVm(cluster, vm)))?.sepc); // sepc
log((await first(keelson.migrateVm(cluster, vm)))?.sepc); // sepc

// Writing a custom kind
Gadget({ metadata, spec: { size: 1, szie: 1 } }); // szie
Gadget({ metadata, spec: { size: "1" } }); // size
Gadget({ metadata, spec: { size: 1, mode: "fats" } }); // mode
Gadget({ metadata, spec: { size: 1, replicas: 1 } }); // replicas
Gadget({ metadata, spec: { mode: "fast" } }); // spec
Gadget({ metadata, spec: { size: null } }); // size
Gadget({ metadata, spec: { size: 1, colours: ["red", "bleu"] } }); // "bleu"
Gadget({ metadata, spec: { size: 1, weights: { a: "1" } } }); // a
Gadget({ metadata, spec: { size: 1, port: true } }); // port
Gadget({ metadata, spec: { size: 1, marker: { on: true } } }); // on
Gadget({ metadata, spec: { size: 1, partly: { known: "1" } } }); // known
await update(cluster, Gadget.named("a"), ({ spec }) => spec.mode = "fats"); // spec

// Reading a custom kind
const gadget = await waitFor(cluster, Gadget.named("a"));
log(gadget.spec.szie); // szie
log(gadget.spec.size.length); // length
log(gadget.status?.phase === "Redy"); // gadget
log(gadget.spec.replicas); // replicas
await waitFor(cluster, Gadget, { for: ({ status }) => status?.ready }); // ready

await apply(cluster, [web, gadget]);
