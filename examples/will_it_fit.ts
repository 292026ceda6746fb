// Asks the real scheduler where your pods would go without a GKE node pool, or under an OpenShift 3
// scheduler Policy. It only reads your cluster, and exits 1 if a pod cannot be placed.
//
//   deno run -A examples/will_it_fit.ts --without POOL
//   deno run -A examples/will_it_fit.ts --policy scheduler.json
//
// It copies only what scheduling needs: no Secret, and no variable, command or annotation of a pod.
import { parseArgs } from "node:util";
import {
  apply,
  type Cluster,
  connect,
  convertSchedulerPolicy,
  type Fields,
  InputError,
  type KubeObject,
  list,
  type Manifest,
  TimeoutError,
  waitFor,
} from "@keelson/keelson";
import { startSandbox } from "@keelson/keelson/sandbox";
import { script } from "@keelson/keelson/script";

const POOL = "cloud.google.com/gke-nodepool";
const { without, policy } = parseArgs({
  options: { without: { type: "string" }, policy: { type: "string" } },
}).values;

await script(async (source) => {
  if (!without && !policy) throw new InputError("Give --without POOL, --policy FILE or both");
  const converted = policy
    ? convertSchedulerPolicy(await new Response(await Deno.readFile(policy)).json())
    : undefined;
  for (const warning of converted?.warnings ?? []) console.warn(warning);

  const read = (kind: string) => list(source, { apiVersion: "v1", kind }, { allNamespaces: true });
  const allNodes = await read("Node");
  const nodes = allNodes.filter(({ metadata }) => !without || metadata.labels?.[POOL] !== without);
  if (without && nodes.length === allNodes.length) {
    throw new InputError(`No node is in pool ${without}`);
  }

  const kept = new Set(nodes.map(({ metadata }) => metadata.name));
  const pods = (await read("Pod")).filter(({ metadata, status }) =>
    !metadata.deletionTimestamp && !["Succeeded", "Failed"].includes(status.phase)
  );
  // A new policy places every pod afresh. A pod that belongs to its node goes or stays with it.
  const staying = pods.filter((pod) =>
    kept.has(pod.spec.nodeName) && (!policy || isNodeBound(pod))
  );
  const moving = pods.filter((pod) => !isNodeBound(pod) && (policy || !kept.has(pod.spec.nodeName)))
    .sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0));

  await using sandbox = await startSandbox({
    nodes: nodes.map(({ metadata: { name, labels }, status }) => ({
      name,
      labels,
      allocatable: status.allocatable,
    })),
    schedulerConfig: converted?.config,
    signal: source.signal,
  });
  await using copy = await connect({ kubeconfig: sandbox.kubeconfig, signal: source.signal });
  await apply(copy, [
    ...(await read("Namespace")).map((namespace) => copyOf(namespace, {})),
    ...nodes.map((node) => copyOf(node, pick(node.spec, "taints unschedulable"))),
    // The scheduler spreads the pods of a Service, and keeps a pod where its disk can be reached.
    ...(await read("Service")).filter(({ spec }) => spec.selector).map((service) =>
      copyOf(service, { selector: service.spec.selector, clusterIP: "None" })
    ),
    ...(await read("PersistentVolume")).filter(({ status }) => status.phase === "Bound")
      .flatMap(volumeAndClaim),
  ], { wait: true });
  const claims = new Set((await list(copy, "pvc", { allNamespaces: true })).map(nameOf));
  for (const pod of staying) await create(copy, podCopy(pod, claims, pod.spec.nodeName));
  const created: KubeObject[] = [];
  for (const pod of moving) created.push(await create(copy, podCopy(pod, claims)));

  const verdictOf = ({ status }: KubeObject) =>
    status.conditions?.find(({ type }: Fields) => type === "PodScheduled");
  await waitFor(copy, created, { for: (pod) => !!verdictOf(pod), timeout: "10m" });
  // A pod that needs a later one beside it gets another try.
  await waitFor(copy, created, { for: (pod) => !!pod.spec.nodeName, timeout: "5s" }).catch(
    (error) => {
      if (!(error instanceof TimeoutError)) throw error;
    },
  );

  const placed = await waitFor(copy, created, { for: "exists" });
  placed.forEach((pod, i) => {
    const to = pod.spec.nodeName ?? `DOES NOT FIT: ${verdictOf(pod).message}`;
    console.log(`${nameOf(pod)}  ${moving[i]?.spec.nodeName ?? "(pending)"} -> ${to}`);
  });
  const fitting = placed.filter((pod) => pod.spec.nodeName).length;
  console.log(`${fitting} of ${placed.length} pods fit`);
  if (fitting < placed.length) Deno.exitCode = 1;
});

function nameOf({ metadata }: KubeObject): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function isNodeBound({ metadata }: KubeObject): boolean {
  return !!metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
}

function pick(fields: Fields = {}, names: string): Fields {
  return Object.fromEntries(names.split(" ").map((name) => [name, fields[name]]));
}

function copyOf({ apiVersion, kind, metadata }: KubeObject, spec: Fields): Manifest {
  return { apiVersion, kind, metadata: pick(metadata, "name namespace labels"), spec };
}

async function create(copy: Cluster, pod: Manifest): Promise<KubeObject> {
  return (await apply(copy, pod)).results[0]!.object!;
}

function volumeAndClaim(volume: KubeObject): Manifest[] {
  const { capacity, accessModes, nodeAffinity, claimRef } = volume.spec;
  const claim = pick(claimRef, "name namespace");
  const hostPath = { path: "/unused" };
  const spec = {
    accessModes,
    resources: { requests: capacity },
    storageClassName: "",
    volumeName: volume.metadata.name,
  };
  return [
    copyOf(volume, { capacity, accessModes, nodeAffinity, hostPath, claimRef: claim }),
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: claim, spec },
  ];
}

function podCopy(pod: KubeObject, claims: Set<string>, nodeName?: string): Manifest {
  const { metadata, spec } = pod;
  const bare = (container: Fields) => ({
    ...pick(container, "name ports restartPolicy"),
    resources: pick(container.resources, "requests limits"),
    image: "none",
  });
  const overhead = spec.overhead
    ? [{ name: "overhead", resources: { requests: spec.overhead } }]
    : [];
  const rules = pick(spec, "nodeSelector affinity tolerations topologySpreadConstraints resources");
  return copyOf(pod, {
    ...JSON.parse(JSON.stringify(rules, dropMergedKeys)),
    nodeName,
    initContainers: spec.initContainers?.map(bare),
    containers: [...spec.containers, ...overhead].map(bare),
    volumes: spec.volumes?.filter(({ persistentVolumeClaim: claim }: Fields) =>
      claims.has(`${metadata.namespace}/${claim?.claimName}`)
    ),
  });
}

/** The API server adds these keys to their selector, and refuses a pod that has them in both. */
function dropMergedKeys(this: Fields, field: string, value: string[]): unknown {
  if (!/^(mis)?matchLabelKeys$/.test(field)) return value;
  const merged = this.labelSelector?.matchExpressions?.map(({ key }: Fields) => key) ?? [];
  return value.filter((key) => !merged.includes(key));
}
