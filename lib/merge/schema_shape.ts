import { stringifyJson } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { FREE_FORM, memberOf, type Shape, STRING_SET } from "./shape.ts";

/** The defaults and list keys that the OpenAPI schema of a custom resource states. */
export function shapeFromSchema(schema: Fields): Shape {
  const fallback: Shape["fallback"] = (_, written) =>
    written === undefined || (written === null && !schema.nullable) ? schema.default : undefined;
  return { ...schema.items ? listShape(schema) : mapShape(schema), fallback };
}

function listShape(schema: Fields): Shape {
  const { items, "x-kubernetes-list-type": type, "x-kubernetes-list-map-keys": keys } = schema;
  const item = mapShape(items);
  if (type === "map" && keys) return { ...item, keyOf: (value) => keyOf(value, keys, items) };
  // The server's defaults would make a map of ours look like another writer's.
  const isScalar = !["object", "array"].includes(items.type);
  return type === "set" && isScalar ? { keyOf: STRING_SET.keyOf } : item;
}

/** Unlike in a built-in kind, `0`, `false` and `""` are keys of their own. */
function keyOf(item: Untyped, keys: string[], { properties }: Fields): string {
  return stringifyJson(keys.map((key) => item[key] ?? properties?.[key]?.default));
}

function mapShape({ properties = {}, additionalProperties: values, items }: Fields): Shape {
  if (items) return mapShape(items);
  // A key that is left out of a map gets no default.
  if (typeof values === "object") {
    return { rest: { ...shapeFromSchema(values), fallback: undefined } };
  }
  const members = Object.entries<Fields>(properties).map(([name, member]) => {
    const { shared } = memberOf(FREE_FORM, name);
    return [name, { ...shapeFromSchema(member), shared }];
  });
  return { members: { ...FREE_FORM.members, ...Object.fromEntries(members) } };
}
