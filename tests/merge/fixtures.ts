import { isFields } from "../../lib/core/json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "../../lib/core/object.ts";

/** RFC 7386, written apart from the code under test. */
export function applyMergePatch(target: unknown, patch: unknown): Fields {
  if (!isFields(patch)) return patch as Fields;
  const members = new Map(Object.entries(isFields(target) ? target : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) members.delete(name);
    else members.set(name, applyMergePatch(members.get(name), value));
  }
  return Object.fromEntries(members);
}

/** `manifest` as applied, and then altered by the server or by others with a merge patch. */
export function applied(manifest: Manifest, alteration: Fields = {}): Manifest {
  const annotations = { [LAST_APPLIED]: JSON.stringify(manifest) };
  return applyMergePatch(applyMergePatch(manifest, { metadata: { annotations } }), alteration);
}

export function object(apiVersion: string, kind: string, fields: Fields = {}): Manifest {
  return { apiVersion, kind, ...fields, metadata: { name: "web", ...fields.metadata } };
}

export function configMap(data: Fields | undefined, metadata?: Fields): Manifest {
  return object("v1", "ConfigMap", { ...(data && { data }), metadata });
}

export function container(fields: Fields = {}): Fields {
  return { name: "app", image: "app:1", ...fields };
}

export function podTemplate(pod: Fields = {}, metadata: Fields = {}): Fields {
  return {
    metadata: { labels: { app: "web" }, ...metadata },
    spec: { containers: [container()], ...pod },
  };
}

export function workload(kind: string, pod: Fields = {}, spec: Fields = {}): Manifest {
  const selector = { matchLabels: { app: "web" } };
  return object("apps/v1", kind, { spec: { selector, template: podTemplate(pod), ...spec } });
}

export function deployment(pod: Fields = {}, spec: Fields = {}): Manifest {
  return workload("Deployment", pod, spec);
}

/** A Deployment whose one container has these fields. */
export function running(fields: Fields): Manifest {
  return deployment({ containers: [container(fields)] });
}

/** `"A=1 B=2"` as a container's `env`. */
export function env(text: string): Fields[] {
  return text.split(" ").map((pair) => ({ name: pair.split("=")[0], value: pair.split("=")[1] }));
}

export function podOf(object: Fields): Fields {
  return (object.spec.jobTemplate ?? object).spec.template.spec;
}

export function appOf(object: Fields): Fields {
  return podOf(object).containers.find(({ name }: Fields) => name === "app");
}
