import { getOwn, isFields, setOwn, unlessEmpty } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { compareQuantities } from "../core/quantity.ts";
import { memberOf, type Shape } from "./shape.ts";

/** The part of a merge patch that may change `live`; `undefined` if surely none would. */
export function effectivePatch(patch: Fields, live: Fields, shape: Shape): Fields | undefined {
  const effective: Fields = {};
  for (const name of Object.keys(patch)) {
    const value = patch[name];
    const current = getOwn(live, name);
    const member = memberOf(shape, name);
    if (isFields(value) && isFields(current)) {
      const inner = effectivePatch(value, current, member);
      if (inner) setOwn(effective, name, inner);
    } else if (!isStoredAs(value, current, member, live)) {
      setOwn(effective, name, value);
    }
  }
  return unlessEmpty(effective);
}

/** Whether writing `written` in place of `live` would surely leave the server with the same. */
export function isStoredAs(written: unknown, live: unknown, shape: Shape, parent: Fields): boolean {
  if (written === live) return true;
  // A cluster-scoped object has no namespace, whatever its manifest says.
  if (shape.identity && live === undefined) return true;
  const isUnset = written === undefined || written === null || written === "";
  const wanted = (isUnset ? shape.fallback?.(parent, written) : undefined) ?? written ??
    shape.zero ?? null;
  const held = live ?? shape.zero ?? null;
  if (wanted === held) return true;

  if (Array.isArray(wanted) || Array.isArray(held)) {
    const wantedItems = storedItems(wanted, shape);
    const heldItems = storedItems(held, shape);
    return wantedItems !== undefined && wantedItems.length === heldItems?.length &&
      wantedItems.every((item, i) => isStoredAs(item, heldItems[i], shape, parent));
  }
  if (isFields(wanted) && isFields(held)) {
    const agrees = (name: string): boolean =>
      isStoredAs(getOwn(wanted, name), getOwn(held, name), memberOf(shape, name), wanted);
    return Object.keys(wanted).every(agrees) &&
      Object.keys(held).every((name) => Object.hasOwn(wanted, name) || agrees(name));
  }
  return shape.quantity === true && compareQuantities(wanted, held) === 0;
}

function storedItems(value: unknown, shape: Shape): unknown[] | undefined {
  if (!Array.isArray(value)) return shape.typed && value === null ? [] : undefined;
  return shape.typed ? value.filter((item) => item !== null && item !== undefined) : value;
}
