// A GKE stand-in whose instance groups add and remove a sandbox's Nodes.

import assert from "node:assert/strict";
import { buildNode } from "../../lib/sandbox/node.ts";
import { apply, list, remove, watch } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { deployment } from "../support/objects.ts";
import { startGke } from "./stand_in.ts";

export const POOL = "cloud.google.com/gke-nodepool";
export const AUTOSCALING = { enabled: true, minNodeCount: 1, maxNodeCount: 5 };
const CPUS = { "e2-standard-4": "4", "e2-small": "1" };

const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp &&
  status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

/** Four pods of one CPU each, of which a budget keeps three, and two that have no budget. */
export function shop() {
  const [web, cache] = [deployment("web", { replicas: 4 }), deployment("cache", { replicas: 2 })];
  web.spec.template.spec.containers[0].resources = { requests: { cpu: "1" } };
  const agent = { ...deployment("agent"), kind: "DaemonSet" };
  delete agent.spec.replicas;
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "web" },
    spec: { minAvailable: 3, selector: web.spec.selector },
  };
  return [web, { ...cache, kind: "StatefulSet" }, agent, budget];
}

/** The pool `old`, grown from one node to three, with `objects` running in a namespace. */
export async function startPools(sandbox, objects = shop()) {
  const cluster = await sandbox.namespace();
  const standIn = await startGke();
  const nodes = (pool?) =>
    list(cluster, { kind: "Node", labelSelector: pool ? `${POOL}=${pool}` : POOL });
  const pods = () => list(cluster, "pods");
  const world = {
    cluster,
    standIn,
    gke: standIn.connect(),
    nodes,
    pods,
    mostPools: 0,
    /** Lets a test alter a Node before it joins. */
    prepare: (node) => node,

    readyPods: async (app) =>
      (await pods()).filter((pod) => pod.metadata.labels.app === app && isReady(pod)),

    /** Follows the fewest ready pods that each app has had. */
    async watchReadiness() {
      const [fewest, seen, stop] = [{}, new Map(), new AbortController()];
      for (const pod of await pods()) seen.set(pod.metadata.uid, pod);
      const following = (async () => {
        for await (const { type, object } of watch(cluster, "pods", { signal: stop.signal })) {
          if (type === "deleted") seen.delete(object.metadata.uid);
          else seen.set(object.metadata.uid, object);
          const { app } = object.metadata.labels;
          const ready = [...seen.values()].filter((pod) =>
            pod.metadata.labels.app === app && isReady(pod)
          );
          fewest[app] = Math.min(fewest[app] ?? Infinity, ready.length);
        }
      })().catch((error) => assert(stop.signal.aborted, error));
      await eventually(() => assert("web" in fewest));
      return { fewest, [Symbol.asyncDispose]: () => (stop.abort(), following) };
    },

    async [Symbol.asyncDispose]() {
      await standIn[Symbol.asyncDispose]();
      await remove(cluster, [...objects, ...await nodes()]);
    },
  };

  standIn.afterOperation = async () => {
    world.mostPools = Math.max(world.mostPools, standIn.pools.size);
    const wanted = [...standIn.pools.values()].flatMap(({ name, locations, config }) =>
      locations.flatMap((zone) => {
        const group = `gke-${name}-${zone}`;
        return Array.from({ length: standIn.groups.get(group) }, (_, i) =>
          buildNode({
            name: `${standIn.baseInstanceName(group)}-${i}`,
            labels: { [POOL]: name },
            allocatable: { cpu: CPUS[config.machineType] },
          }));
      })
    );
    const present = await nodes();
    const lacking = (some, others) =>
      some.filter((node) => !others.some(({ metadata }) => metadata.name === node.metadata.name));
    for (const node of lacking(wanted, present)) {
      await cluster.request("/api/v1/nodes", { method: "POST", body: world.prepare(node) });
    }
    for (const node of lacking(present, wanted)) {
      // Whatever still runs on a machine dies with it.
      await remove(cluster, [node, {
        kind: "Pod",
        fieldSelector: `spec.nodeName=${node.metadata.name}`,
      }]);
    }
  };
  const config = { machineType: "e2-standard-4", tags: ["web"] };
  standIn.resize(
    standIn.seed({ name: "old", initialNodeCount: 1, autoscaling: { ...AUTOSCALING }, config }),
    3,
  );
  await standIn.afterOperation();
  if (objects.length > 0) await apply(cluster, objects, { wait: true });
  return world;
}
