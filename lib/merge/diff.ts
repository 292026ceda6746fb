import { getOwn, isFields, jsonEqual, setOwn, without } from "../core/json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "../core/object.ts";
import type { Diff } from "../core/result.ts";
import { isSecret, MASK, maskSecret } from "../core/secrets.ts";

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
    const sides = diffFields(contentOf(before), contentOf(after));
    return sides && (isSecret(after) ? maskSides(sides) : sides);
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

interface TwoSides {
  before: Fields;
  after: Fields;
}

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

function maskSides(sides: TwoSides): TwoSides {
  const mask = (side: Fields): Fields => without(maskSecret({ ...side, kind: "Secret" }), ["kind"]);
  const masked = { before: mask(sides.before), after: mask(sides.after) };
  markChanged(masked.before, masked.after);
  return masked;
}

/** Two masks would look unchanged. Only `maskSecret`'s fresh maps can hold such a pair. */
function markChanged(before: Fields, after: Fields): void {
  for (const [name, old] of Object.entries(before)) {
    const now = getOwn(after, name);
    if (isFields(old) && isFields(now)) markChanged(old, now);
    if (old !== MASK || now !== MASK) continue;
    setOwn(before, name, `${MASK} (before)`);
    setOwn(after, name, `${MASK} (after)`);
  }
}
