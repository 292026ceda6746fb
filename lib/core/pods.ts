import { isFields } from "./json.ts";
import type { Fields, KubeObject } from "./object.ts";
import { selectorFieldText } from "./selector.ts";

export const POD = { apiVersion: "v1", kind: "Pod" };

/** The selector of a workload's or a Service's pods. It is empty for an object that has none. */
export function podSelectorOf({ spec }: KubeObject): string {
  const selector = isFields(spec?.selector) ? spec.selector : {};
  // A Service and a ReplicationController give the labels alone.
  const isPlain = Object.values(selector).every((value) => typeof value === "string");
  return selectorFieldText(isPlain ? { matchLabels: selector } : selector);
}

export function containerNames({ spec }: KubeObject): string[] {
  return [...spec.initContainers ?? [], ...spec.containers, ...spec.ephemeralContainers ?? []]
    .map(({ name }: Fields) => name);
}

/** The container that kubectl picks when none is named. */
export function defaultContainer(pod: KubeObject): string {
  const preferred = pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"];
  return containerNames(pod).find((name) => name === preferred) ?? pod.spec.containers[0].name;
}
