import type { Manifest } from "../core/object.ts";

/** How a chart was rendered. */
export interface Rendering {
  /** That of the release. */
  namespace: string;
  hasValues: boolean;
}

// Kept beside the objects, so that they stay plain JSON. An edited copy often shares `metadata`.
const renderings = new WeakMap<object, Rendering>();

export function noteRendered(objects: readonly Manifest[], rendering: Rendering): void {
  for (const { metadata = {} } of objects) renderings.set(metadata, rendering);
}

/** That of a chart among `objects`. */
export function renderingOf(objects: readonly Manifest[]): Rendering | undefined {
  return objects.values().map((object) => renderings.get(object?.metadata ?? {})).find(Boolean);
}
