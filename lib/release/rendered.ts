import type { Manifest } from "../core/object.ts";

// Kept beside the objects, so that they stay plain JSON. An edited copy often shares `metadata`.
const namespaces = new WeakMap<object, string>();

export function noteRendered(objects: readonly Manifest[], namespace: string): void {
  for (const { metadata = {} } of objects) namespaces.set(metadata, namespace);
}

/** The namespace of the release that a chart among `objects` was rendered for. */
export function renderedFor(objects: readonly Manifest[]): string | undefined {
  return objects.values().map((object) => namespaces.get(object?.metadata ?? {})).find(Boolean);
}
