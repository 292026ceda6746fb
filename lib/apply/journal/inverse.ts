// The inverse of a write, merged with whatever others have written since.
import { getOwn, isFields, jsonEqual, setOwn, without } from "../../core/json.ts";
import { type Fields, type KubeObject, LAST_APPLIED, type Untyped } from "../../core/object.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { shapeOf } from "../../merge/kinds.ts";
import { memberOf, type Shape } from "../../merge/shape.ts";
import { ownedBelow } from "./owners.ts";

/** One value before a write, after it, and now. */
export interface States<T = Untyped> {
  before: T;
  after: T;
  live: T;
}

interface Place {
  shape: Shape;
  path: string;
  /** What other managers own here, as `fieldsV1`. */
  foreign: readonly Fields[];
  collisions: string[];
}

/**
 * `live` without the change from `before` to `after`. A field that has changed again since stays,
 * and is named in `collisions`. A change to a field in `foreign` was never ours, and stays too.
 */
export function undoChange(
  { before, after, live }: States<KubeObject>,
  foreign: readonly Fields[] = [],
): { object: KubeObject; collisions: string[] } {
  const place = { shape: shapeOf(live), path: "", foreign, collisions: [] };
  const states = { before: writtenPart(before), after: writtenPart(after), live };
  return { object: undoFields(states, place) as KubeObject, collisions: place.collisions };
}

/** An object without what only the server writes. */
export function writtenPart(object: KubeObject): KubeObject {
  const clean = cleanManifest(object) as KubeObject;
  const applied = object.metadata.annotations?.[LAST_APPLIED];
  if (applied === undefined) return clean;
  const annotations = { ...clean.metadata.annotations, [LAST_APPLIED]: applied };
  return { ...clean, metadata: { ...clean.metadata, annotations } };
}

function undoValue(states: States, place: Place, isItem = false): unknown {
  const { before, after, live } = states;
  if (jsonEqual(before, after) || jsonEqual(before, live)) return live;
  const isUntouched = jsonEqual(after, live);
  if (isUntouched && place.foreign.length === 0) return before;
  if ([before, after, live].every(isFields)) return undoFields(states, place);
  const parts = isItem ? undefined : undoParts(states, place);
  if (parts) return Object.keys(parts).length > 0 ? parts : before && live && parts;
  if (!isUntouched) place.collisions.push(place.path);
  const isForeign = place.foreign.some((owned) => "." in owned || Object.keys(owned).length === 0);
  return isUntouched && !isForeign ? before : live;
}

/** Takes apart a list, or a map that one state lacks, unless its parts make no sense alone. */
function undoParts(states: States, place: Place): Fields | unknown[] | undefined {
  const present = Object.values(states).filter((value) => value !== undefined);
  if (present.every(Array.isArray)) return undoItems(states, place);
  if (!present.every(isFields)) return undefined;
  if (place.shape.shared) return undoFields(states, place);
  if (place.shape.typed || !states.live) return undefined;
  const collisions: string[] = [];
  const fields = undoFields(states, { ...place, collisions });
  return collisions.length === 0 ? fields : undefined;
}

function undoFields({ before, after, live }: States<Fields | undefined>, place: Place): Fields {
  let result = { ...live };
  for (const name of Object.keys({ ...before, ...after })) {
    const value = undoValue(
      { before: getOwn(before, name), after: getOwn(after, name), live: getOwn(live, name) },
      {
        shape: memberOf(place.shape, name),
        path: place.path ? `${place.path}.${name}` : name,
        foreign: place.foreign.flatMap((owned) => getOwn(owned, `f:${name}`) ?? []),
        collisions: place.collisions,
      },
    );
    if (value === undefined) result = without(result, [name]);
    else setOwn(result, name, value);
  }
  return result;
}

function undoItems(states: States<unknown[] | undefined>, place: Place): unknown[] | undefined {
  const [before, after, live] = [states.before, states.after, states.live]
    .map((items = []) => byKey(items, place.shape));
  if (!before || !after || !live) return undefined;
  const items = new Map(live);
  for (const [key, item] of new Map([...before, ...after])) {
    const path = `${place.path}[${item.name ?? key.replaceAll("\0", "/")}]`;
    const foreign = place.foreign.flatMap((owned) => ownedBelow(owned, item));
    const one = { before: before.get(key), after: after.get(key), live: live.get(key) };
    items.set(key, undoValue(one, { ...place, path, foreign }, true));
  }
  return inEarlierOrder([...before.keys()], [...after.keys()], [...live.keys()])
    .map((key) => items.get(key)).filter((item) => item !== undefined);
}

/** A list with no rule of its own is keyed by name, if that tells its items apart. */
function byKey(items: Untyped[], { keyOf }: Shape): Map<string, Untyped> | undefined {
  const keyed = new Map(items.map((item) => [item && (keyOf ? keyOf(item) : item.name), item]));
  const isKeyed = keyed.size === items.length &&
    keyed.keys().every((key) => typeof key === "string");
  return isKeyed ? keyed : undefined;
}

/** The live order, but with what the write moved or removed back in its place. */
function inEarlierOrder(before: string[], after: string[], live: string[]): string[] {
  const shared = (keys: string[], others: string[]): string[] =>
    keys.filter((key) => others.includes(key));
  const wasMoved = !jsonEqual(shared(before, after), shared(after, before));
  const earlier = shared(before, live);
  const order = live.map((key) => wasMoved && before.includes(key) ? earlier.shift() ?? key : key);
  before.forEach((key, i) => {
    if (!order.includes(key)) order.splice(order.indexOf(before[i - 1] as string) + 1, 0, key);
  });
  return order;
}
