import { getOwn, isFields, jsonEqual, overlay, setOwn, unlessEmpty } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { type ItemHistory, memberOf, type Shape, type Sides } from "./shape.ts";

/**
 * The merge patch for one map. It names every desired list, changed or not, and shares values
 * with its input, so it must be copied before it is handed out.
 */
export function mergeFields(sides: Sides, shape: Shape): Fields {
  const { desired, live } = sides;
  const last = shape.replaced ? live : sides.last;
  const patch: Fields = {};
  for (const name of last === desired ? [] : Object.keys(last)) {
    if ((last[name] ?? null) === null || getOwn(desired, name) !== undefined) continue;
    const change = dropValue(last[name], getOwn(live, name), memberOf(shape, name));
    if (change !== undefined) setOwn(patch, name, change);
  }
  for (const name of Object.keys(desired)) {
    if (desired[name] === undefined) continue;
    const member = memberOf(shape, name);
    const change = mergeValue(getOwn(last, name), desired[name], getOwn(live, name), member);
    if (change !== undefined) setOwn(patch, name, change);
  }
  shape.adjust?.(patch, sides);
  return patch;
}

/** What the patch says of a desired field; `undefined` for nothing. */
function mergeValue(last: unknown, desired: unknown, live: unknown, shape: Shape): unknown {
  if (isFields(desired) && isFields(live)) {
    return unlessEmpty(mergeFields({ last: isFields(last) ? last : {}, desired, live }, shape));
  }
  if (Array.isArray(desired) && Array.isArray(live)) {
    // The items of a default are no other writer's.
    const ours = last ?? (shape.keyOf && shape.fallback?.({}));
    // In a custom resource it is for the server to refuse a null item, which has no key.
    const items = shape.keyOf && (shape.typed || desired.every((item) => (item ?? null) !== null))
      ? mergeItems(Array.isArray(ours) ? ours : [], desired, live, shape)
      : desired;
    return items.length > 0 || live.length > 0 ? items : undefined;
  }
  const isSettled = desired === live && (last === undefined || jsonEqual(last, desired));
  return isSettled ? undefined : desired;
}

/** What the patch says of a field that is no longer desired; `undefined` for nothing. */
function dropValue(last: unknown, live: unknown, shape: Shape): unknown {
  if (shape.identity) return undefined;
  if (shape.keyOf && Array.isArray(last) && Array.isArray(live)) {
    const foreign = mergeItems(last, [], live, shape);
    return foreign.length > 0 ? foreign : null;
  }
  if (shape.shared && isFields(last) && isFields(live)) {
    const patch = mergeFields({ last, desired: {}, live }, shape);
    const hasForeign = Object.keys(live).some((name) => getOwn(patch, name) !== null);
    return hasForeign ? unlessEmpty(patch) : null;
  }
  return null;
}

/** The whole new list: ours in desired order, and each foreign item ahead of those it preceded. */
function mergeItems(last: unknown[], desired: unknown[], live: unknown[], shape: Shape): unknown[] {
  const desiredItems = indexItems(desired, shape);
  const lastItems = last === desired ? desiredItems : indexItems(last, shape);
  const liveItems = indexItems(live, shape);
  const ours = [...desiredItems].map(([key, { item }]) => {
    const current = liveItems.get(key);
    const history: ItemHistory = current ? "live" : lastItems.has(key) ? "lost" : "new";
    const merged = mergeItem(lastItems.get(key)?.item, item, current?.item, shape);
    return { item: merged, position: current?.position ?? -1, history };
  });
  const isDisplaced = (other: unknown): boolean =>
    ours.some(({ item, history }) =>
      isFields(item) && isFields(other) && shape.displaces?.(item, other, history)
    );
  const foreign = [...liveItems]
    .filter(([key, { item }]) =>
      !lastItems.has(key) && !desiredItems.has(key) && !isDisplaced(item)
    )
    .map(([, entry]) => entry);

  const merged: unknown[] = [];
  let placed = 0;
  for (const { item, position } of ours) {
    while ((foreign[placed]?.position ?? Infinity) < position) merged.push(foreign[placed++]?.item);
    merged.push(item);
  }
  return merged.concat(foreign.slice(placed).map(({ item }) => item));
}

function mergeItem(last: unknown, desired: unknown, live: unknown, shape: Shape): unknown {
  if (!isFields(desired) || !isFields(live)) return desired;
  const patch = mergeValue(last, desired, live, shape);
  return isFields(patch) ? overlay(live, patch) : live;
}

/** Items by key. Repeats of a key, which `env` allows, are told apart by their occurrence. */
function indexItems(
  items: unknown[],
  shape: Shape,
): Map<string, { item: unknown; position: number }> {
  const index = new Map<string, { item: unknown; position: number }>();
  const occurrences = new Map<string | undefined, number>();
  items.forEach((item, position) => {
    if (item === null || item === undefined) return;
    const key = shape.keyOf?.(item);
    const occurrence = occurrences.get(key) ?? 0;
    occurrences.set(key, occurrence + 1);
    index.set(`${occurrence} ${key}`, { item, position });
  });
  return index;
}
