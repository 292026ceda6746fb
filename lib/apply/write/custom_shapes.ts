import type { Cluster } from "../../cluster/cluster.ts";
import type { Scope } from "../../cluster/resource.ts";
import { getOwn, isFields, jsonEqual, without } from "../../core/json.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { groupOf } from "../../core/ref.ts";
import { asObject, CUSTOM_RESOURCE, shapeOf } from "../../merge/kinds.ts";
import type { Shape } from "../../merge/shape.ts";

interface Subject {
  cluster: Cluster;
  scope: Scope;
  manifest: Manifest;
  live: KubeObject | undefined;
  options: { signal: AbortSignal };
}

// By the options of a run, so that the next run sees a CRD that has changed.
const shapesOfRun = new WeakMap<object, Map<string, Promise<Shape>>>();

/**
 * The rules for merging into a live object. Those of a custom kind come from its schema, which a
 * run reads once, for the first object of which `isNeeded` says that it can alter the outcome.
 */
export function shapeFor(write: Subject, isNeeded: () => boolean): Shape | Promise<Shape> {
  const { manifest, live, options, scope: { resource: { apiVersion, kind } } } = write;
  const shape = shapeOf(manifest, live);
  if (!live || shape !== CUSTOM_RESOURCE || !groupOf(apiVersion).includes(".")) return shape;
  const shapes = shapesOfRun.get(options) ?? new Map<string, Promise<Shape>>();
  const key = `${apiVersion} ${kind}`;
  if (!shapes.has(key) && isNeeded()) shapesOfRun.set(options, shapes.set(key, readShape(write)));
  return shapes.get(key) ?? shape;
}

/** Whether a list would change, which may have keys and defaults, or a null may meet a default. */
export function needsSchema({ manifest, live }: Subject, last?: Fields): boolean {
  return touches(last, manifest, live && without(live, ["metadata", "status"]));
}

function touches(last: unknown, desired: unknown, live: unknown): boolean {
  if (desired === null) return true;
  if (Array.isArray(live)) return desired === undefined ? !!last : !jsonEqual(desired, live);
  if (!isFields(live) || !isFields(desired ?? last)) return false;
  return Object.keys(live).some((name) =>
    touches(getOwn(last as Fields, name), getOwn(desired as Fields, name), live[name])
  );
}

async function readShape({ cluster, scope, options }: Subject): Promise<Shape> {
  const [{ readCustomSchema }, { shapeFromSchema }] = await Promise.all([
    import("../../cluster/kind_schema.ts"),
    import("../../merge/schema_shape.ts"),
  ]);
  const schema = await readCustomSchema(cluster, scope.resource, options.signal);
  return schema ? asObject(shapeFromSchema(schema)) : CUSTOM_RESOURCE;
}
