import type { Manifest } from "../core/object.ts";
import { groupOf } from "../core/ref.ts";
import { BUILT_IN_SHAPES } from "./built_in_shapes.ts";
import { METADATA } from "./common_shapes.ts";
import { alike, FREE_FORM, type Shape } from "./shape.ts";
import { VM_SHAPES } from "./vm_rules.ts";

const IDENTITY: Shape = { identity: true };

/** Adds what all objects have, custom resources included. */
export function asObject(shape: Shape): Shape {
  const metadata = { ...METADATA.members, ...alike(IDENTITY, "name", "namespace") };
  return {
    ...shape,
    members: {
      ...shape.members,
      ...alike(IDENTITY, "apiVersion", "kind"),
      metadata: { ...METADATA, members: metadata },
    },
  };
}

export const CUSTOM_RESOURCE: Shape = asObject(FREE_FORM);

const BY_KIND = Map.groupBy(
  Object.entries({ ...BUILT_IN_SHAPES, ...VM_SHAPES }).flatMap(([group, kinds]) =>
    Object.entries(kinds).map(([kind, shape]) => ({ group, kind, shape: asObject(shape) }))
  ),
  ({ kind }) => kind,
);

/** The rules for an object's kind. With no `apiVersion` on either side, the kind alone decides. */
export function shapeOf(object: Manifest, live?: Manifest): Shape {
  const apiVersion = object.apiVersion ?? live?.apiVersion;
  const known = BY_KIND.get(object.kind ?? live?.kind ?? "")
    ?.find(({ group }) => !apiVersion || group === groupOf(apiVersion));
  return known?.shape ?? CUSTOM_RESOURCE;
}
