import { type Fields, get, type KubeObject, type Manifest } from "../../mod.ts";
import { deployment, podTemplate } from "../support/objects.ts";
import type { Intercept } from "../support/proxy.ts";

export function workload(kind: string, name: string, image = "app:1"): Manifest {
  const base = deployment(name, { image });
  if (kind === "DaemonSet") delete base.spec.replicas;
  return { ...base, kind };
}

export function pod(name: string, spec: Fields = {}, metadata: Fields = {}): Manifest {
  const template = podTemplate(name);
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, ...template.metadata, ...metadata },
    spec: { ...template.spec, ...spec },
  };
}

export async function read(cluster, target): Promise<KubeObject> {
  return (await get(cluster, target))!;
}

/** What two objects in different namespaces can have in common. */
export function stateOf({ metadata: { labels, annotations, generation }, spec }: KubeObject) {
  const { "kubectl.kubernetes.io/last-applied-configuration": _, ...rest } = annotations ?? {};
  return { labels, annotations: rest, generation, spec };
}

/** Lets the server carry out the first request with this method, and loses its reply. */
export function dropFirstReply(method: string): Intercept {
  let dropped = false;
  return (request) => {
    if (dropped || request.method !== method) return;
    dropped = true;
    return "drop-reply";
  };
}

export function rule(group: string, resources: string, verbs: string): Fields {
  return { apiGroups: [group], resources: resources.split(" "), verbs: verbs.split(" ") };
}
