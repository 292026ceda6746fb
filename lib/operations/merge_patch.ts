import { getOwn, isFields, jsonEqual, setOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { compareQuantities } from "../core/quantity.ts";

/** The JSON merge patch that turns one map into the other, or nothing if they are the same. */
export function mergePatch(before: Fields, after: Fields): Fields | undefined {
  let patch: Fields | undefined;
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, wanted] = [getOwn(before, key) ?? null, getOwn(after, key) ?? null];
    const change = isFields(old) && isFields(wanted) ? mergePatch(old, wanted) : wanted;
    if (change !== undefined && !jsonEqual(old, wanted)) setOwn(patch ??= {}, key, change);
  }
  return patch;
}

/** Whether two objects agree in every field that a merge patch sets. */
export function agreeOn(patch: unknown, a: unknown, b: unknown): boolean {
  if (!isFields(patch)) return jsonEqual(a ?? null, b ?? null);
  const at = (side: unknown, key: string): unknown => isFields(side) ? getOwn(side, key) : null;
  return Object.entries(patch).every(([key, part]) => agreeOn(part, at(a, key), at(b, key)));
}

/** Whether a stored value shows a merge patch, allowing for defaults and canonical quantities. */
export function showsPatch(stored: unknown, patch: unknown): boolean {
  if (Array.isArray(patch)) {
    const items = stored ?? [];
    return Array.isArray(items) && items.length === patch.length &&
      patch.every((item, i) => showsPatch(items[i], item));
  }
  if (isFields(patch)) {
    const fields = isFields(stored) ? stored : {};
    return Object.entries(patch).every(([key, part]) => showsPatch(getOwn(fields, key), part));
  }
  // Built-in kinds do not store false, 0 or "".
  if (stored === undefined || stored === null) return !patch;
  return stored === patch || compareQuantities(stored, patch) === 0;
}
