import { getOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";

/** One map, as it was applied last, as it is wanted and as the server holds it. */
export interface Sides {
  last: Fields;
  desired: Fields;
  live: Fields;
}

/**
 * Mends the patch for one map after the general rules have run. It may set and delete members of
 * `patch`; whatever lies deeper, and all of `sides`, belongs to the caller and must stay as it is.
 */
export type Adjustment = (patch: Fields, sides: Sides) => void;

/** Whether a desired item's key is in the live list, was applied but has left it, or is new. */
export type ItemHistory = "live" | "lost" | "new";

/** What is known of one field of a kind. A list and its items share a shape. */
export interface Shape {
  /** Members that have rules of their own. */
  members?: Readonly<Record<string, Shape>>;
  /** The shape of every other member. Without it they are {@link FREE_FORM}. */
  rest?: Shape;
  /** Makes a list merge item by item. Any other list is replaced whole. */
  keyOf?: (item: Untyped) => string;
  /** Whether one of our items cannot stand beside a foreign one, or is what that was edited from. */
  displaces?: (ours: Fields, foreign: Fields, history: ItemHistory) => boolean;
  /** Others add entries to this map, so dropping it removes only our own. */
  shared?: boolean;
  /** The map ends up exactly as desired, without other writers' entries. */
  replaced?: boolean;
  /** Says which object this is, so a patch never removes it. */
  identity?: boolean;
  /** The server stores this as a Go type, which has no null item and no empty list. */
  typed?: boolean;
  /** Compared by value, so that `0.5` equals `500m`. */
  quantity?: boolean;
  /** The value that the server cannot tell from no value. A pointer field has none. */
  zero?: false | 0 | "" | Record<string, never>;
  /** What the server fills in when the field is left out of `parent`, or is `written` blank. */
  fallback?: (parent: Fields, written?: unknown) => unknown;
  adjust?: Adjustment;
}

const SHARED_BY_CONVENTION: Record<string, Shape> = {};

/** A field of which nothing is known, as in a custom resource: every value in it counts. */
export const FREE_FORM: Shape = { members: SHARED_BY_CONVENTION };

for (const name of ["metadata", "labels", "annotations"]) {
  SHARED_BY_CONVENTION[name] = { ...FREE_FORM, shared: true };
}

/** A field of a built-in kind that has no rule of its own. */
export const TYPED: Shape = { typed: true };
TYPED.rest = TYPED;

export const QUANTITY: Shape = { quantity: true };
export const STRING_MAP: Shape = { shared: true, zero: {} };
export const QUANTITY_MAP: Shape = { ...STRING_MAP, rest: QUANTITY };

export function memberOf(shape: Shape, name: string): Shape {
  return getOwn(shape.members, name) ?? shape.rest ?? FREE_FORM;
}

/** A structure of a built-in kind, or a list of them that is replaced whole. */
export function struct(members: Record<string, Shape>, rules?: Shape): Shape {
  return { ...TYPED, members, ...rules };
}

/** A structure that is no pointer, so that leaving it out is the same as leaving it empty. */
export function inline(members: Record<string, Shape>, rules?: Shape): Shape {
  return struct(members, { zero: {}, ...rules });
}

/** A list whose items are told apart by the given members. */
export function keyedBy(names: readonly string[], item: Shape = TYPED): Shape {
  const partOf = (value: Untyped, name: string): string =>
    keyText(value[name] || memberOf(item, name).fallback?.(value));
  return { ...item, keyOf: (value) => names.map((name) => partOf(value, name)).join("\0") };
}

/** A list of strings to which every writer adds its own. */
export const STRING_SET: Shape = { ...TYPED, keyOf: keyText };

/** Items whose key is missing or malformed pair up in order, and the server refuses them. */
function keyText(key: unknown): string {
  return typeof key === "object" ? "" : String(key ?? "");
}

export function defaultsTo(value: unknown): Shape {
  return { fallback: () => value };
}

/** Members that the server leaves out when they hold `zero`. */
export function omitted(zero: false | 0 | "", ...names: string[]): Record<string, Shape> {
  return alike({ zero }, ...names);
}

/** Members that have one shape. */
export function alike(shape: Shape, ...names: string[]): Record<string, Shape> {
  return Object.fromEntries(names.map((name) => [name, shape]));
}
