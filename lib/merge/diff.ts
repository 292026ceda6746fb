import { getOwn, isFields, jsonEqual, setOwn, without } from "../core/json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "../core/object.ts";
import type { Diff } from "../core/result.ts";
import { MASK, maskSecret, secretsByPlace } from "../core/secrets.ts";

const BOOKKEEPING = ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"];

/**
 * The fields in which two states of an object differ, with Secret values masked; `undefined` if
 * there are none. A map that both states have appears on both sides, if only as `{}`. The result
 * shares values with the arguments.
 */
export function diffObjects(
  before: Manifest | undefined,
  after: Manifest | undefined,
): Diff | undefined {
  if (before === after) return undefined;
  if (before && after) {
    const [old, now] = [contentOf(before), contentOf(after)];
    return diffFields(old, now) && diffFields(...maskSides(old, now));
  }
  if (before) return { before: maskSecret(contentOf(before)), after: null };
  return after && { before: null, after: maskSecret(contentOf(after)) };
}

/** An object without what can move though nobody changed it. */
export function contentOf(object: Manifest): Manifest {
  const content = without(object, ["status"]);
  if (!isFields(object.metadata)) return content;
  const annotations = without(object.metadata.annotations ?? {}, [LAST_APPLIED]);
  const metadata = without(object.metadata, [...BOOKKEEPING, "annotations"]);
  const isAnnotated = Object.keys(annotations).length > 0;
  return { ...content, metadata: isAnnotated ? { ...metadata, annotations } : metadata };
}

type TwoSides = Record<keyof Diff, Fields>;

function diffFields(before: Fields, after: Fields): TwoSides | undefined {
  let sides: TwoSides | undefined;
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const old = getOwn(before, name);
    const now = getOwn(after, name);
    const change = isFields(old) && isFields(now)
      ? diffFields(old, now)
      : !jsonEqual(old, now) && { before: old, after: now };
    if (!change) continue;
    sides ??= { before: {}, after: {} };
    if (change.before !== undefined) setOwn(sides.before, name, change.before);
    if (change.after !== undefined) setOwn(sides.after, name, change.after);
  }
  return sides;
}

/** Two masks would look unchanged, so a secret that differs is marked with its side. */
function maskSides(before: Manifest, after: Manifest): [Fields, Fields] {
  const [old, now] = [secretsByPlace(before), secretsByPlace(after)];
  const differs = (place: string): boolean =>
    old.has(place) && now.has(place) && !jsonEqual(old.get(place), now.get(place));
  const mask = (object: Manifest, side: string): Fields =>
    maskSecret(object, (_, place) => differs(place) ? `${MASK} (${side})` : MASK);
  return [mask(before, "before"), mask(after, "after")];
}
