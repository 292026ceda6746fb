import assert from "node:assert/strict";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import { connect } from "../../lib/cluster/connect.ts";
import { collectionPath, objectPath } from "../../lib/cluster/resource.ts";
import { resolveNamed, type Target } from "../../lib/cluster/target.ts";
import type { Fields, KubeObject, Manifest } from "../../lib/core/object.ts";
import type { KeelsonEvent } from "../../lib/core/result.ts";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { eventually } from "../support/eventually.ts";
import { type Intercept, type ProxiedRequest, startProxy } from "../support/proxy.ts";

export async function create(cluster: Cluster, body: Manifest): Promise<KubeObject> {
  const path = collectionPath(await resolveNamed(cluster, body));
  return (await cluster.request(path, { method: "POST", body })).body;
}

export async function change(cluster: Cluster, target: Target, body: Fields, part?: string) {
  const path = objectPath(await resolveNamed(cluster, target), part);
  const contentType = "application/merge-patch+json";
  return (await cluster.request<KubeObject>(path, { method: "PATCH", body, contentType })).body;
}

export async function destroy(cluster: Cluster, target: string) {
  await cluster.request(objectPath(await resolveNamed(cluster, target)), { method: "DELETE" });
}

export function configMap(name: string, metadata: Fields = {}, data: Fields = {}): Manifest {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata }, data };
}

export function podTemplate(app: string, simulate?: string, spec: Fields = {}) {
  const annotations = simulate ? { "sandbox.keelson.dev/simulate": simulate } : undefined;
  return {
    metadata: { labels: { app }, annotations },
    spec: { containers: [{ name: "app", image: "app:1" }], ...spec },
  };
}

export function deployment(name: string, spec: Fields = {}): Manifest {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name), ...spec },
  };
}

/** Plays the Deployment controller, for a sandbox that has none. */
export function rollOut(cluster: Cluster, name: string, observedGeneration = 1) {
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  return change(cluster, `deploy/${name}`, { status: { observedGeneration, ...counts } }, "status");
}

export async function define(cluster: Cluster, group: string, kind: string, subresources = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = {
    openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  const definition = await create(cluster, {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema, subresources }],
    },
  });
  await waitFor(cluster, definition);
  await eventually(() => resolveNamed(cluster, `${plural}.${group}/any`));
}

/** A connection through a proxy, and a way to learn that its watch is open. */
export async function through(kubeconfig: string, namespace: string, intercept?: Intercept) {
  const proxy = await startProxy({ kubeconfig }, { intercept });
  const cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace });
  const watches = () => proxy.requests.filter(isWatch);
  return {
    proxy,
    cluster,
    watches,
    openWatch: (count = 1) =>
      eventually(() =>
        watches().filter(({ status }) => status === 200)[count - 1] ?? assert.fail()
      ),
    async [Symbol.asyncDispose]() {
      cluster[Symbol.dispose]();
      await proxy[Symbol.asyncDispose]();
    },
  };
}

/** The same connection, and the most requests and streams that it has had open at once. */
export function counted(inner: Cluster) {
  let [open, most] = [0, 0];
  const begin = () => {
    most = Math.max(most, ++open);
    return { [Symbol.dispose]: () => void open-- };
  };
  const cluster: Cluster = Object.assign(Object.create(inner), {
    async request(...args: Parameters<Cluster["request"]>) {
      using _ = begin();
      return await inner.request(...args);
    },
    async *stream(...args: Parameters<Cluster["stream"]>) {
      using _ = begin();
      yield* inner.stream(...args);
    },
  });
  return { cluster, most: () => most };
}

export function isWatch({ query }: ProxiedRequest): boolean {
  return query.watch === "true";
}

/** Collects the reasons of "wait" events, so that a test can act once one has been given. */
export function progress() {
  const reasons: string[] = [];
  return {
    reasons,
    onEvent: (event: KeelsonEvent) => void (event.type === "wait" && reasons.push(event.reason)),
    until: (pattern: RegExp) => eventually(() => assert.match(reasons.at(-1) ?? "", pattern)),
  };
}

/** The error that `work` ends with. It listens at once, so it may be awaited later. */
export function rejection<E extends Error>(
  work: Promise<unknown>,
  Class: new (...args: never[]) => E,
): Promise<E> {
  return work.then(() => assert.fail(`Expected a ${Class.name}`), (error) => {
    if (error instanceof Class) return error;
    throw error;
  });
}
