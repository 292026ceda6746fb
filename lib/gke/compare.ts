import { getOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { isBlank, isChoice } from "./alternatives.ts";
import { type FieldType, fieldType, isMessage, itemType, NODE_POOL } from "./field_types.ts";
import {
  CHOSEN_IF_BLANK,
  DEFAULTS,
  type Sameness,
  SPELLINGS,
  UNORDERED,
  ZERO_MAY_BE_DEFAULT,
} from "./spellings.ts";
import { isImmutable, pathTo } from "./updates.ts";

/** Creation only, or compared by the planner. */
const NOT_COMPARED = [
  "name",
  "initialNodeCount",
  "networkConfig.createPodRange",
  "nodeCount",
  "version",
];

export interface Drift {
  field: string;
  /** False if the two values may only be spelt differently. */
  isCertain: boolean;
}

/** The fields that `desired` gives and `live` does not match. */
export function findDrift(
  live: Fields | undefined,
  desired: Fields,
  type: FieldType = NODE_POOL,
  parent = "",
): Drift[] {
  return Object.entries(desired).flatMap(([name, wanted]) => {
    const field = pathTo(parent, name);
    const member = fieldType(type, name);
    if (!member || NOT_COMPARED.includes(field)) return [];
    const actual = getOwn(live, name) ?? undefined;
    if (isChoice(parent, name, wanted) && !actual) return [{ field, isCertain: true }];
    if (isMessage(member)) return findDrift(actual, wanted, member, field);
    const isSame = compare(actual, wanted, member, field);
    return isSame ? [] : [{ field, isCertain: isSame === false }];
  });
}

/** Only what `desired` gives counts, and GKE leaves out whatever is false, zero or empty. */
export function compare(
  given: Untyped,
  desired: Untyped,
  type: FieldType,
  path: string,
): Sameness {
  const isLeftToGke = type instanceof Set && desired.endsWith("UNSPECIFIED");
  const live = given ?? (isLeftToGke ? desired : DEFAULTS[path]);
  const isSame = SPELLINGS[path] ? SPELLINGS[path](live, desired) : compareAs(type);
  if (isSame !== false || !isImmutable(path)) return isSame;
  // A new pool might come out the same as this one.
  const isDoubtful = isLeftToGke || (live === undefined && CHOSEN_IF_BLANK.includes(path)) ||
    (isBlank(desired) && ZERO_MAY_BE_DEFAULT.includes(path));
  return isDoubtful ? undefined : false;

  function compareAs(type: FieldType): Sameness {
    if (itemType(type)) return compareLists(live ?? [], desired, itemType(type)!, path);
    if (isCleared(desired, type, path)) return Object.keys(live ?? {}).length === 0;
    if (type !== "map" && !isMessage(type)) return sameScalar(live, desired, type);
    return every(
      Object.entries(desired).map(([name, wanted]) =>
        compare(getOwn(live, name), wanted, fieldType(type, name) ?? "text", `${path}.${name}`)
      ),
    );
  }
}

/** An empty map clears one that can be changed. Any other speaks of its own keys only. */
export function isCleared(desired: Untyped, type: FieldType | undefined, path: string): boolean {
  return type === "map" && desired && Object.keys(desired).length === 0 && !isImmutable(path);
}

function compareLists(
  live: unknown[],
  desired: unknown[],
  item: FieldType,
  path: string,
): Sameness {
  if (live.length !== desired.length) return false;
  const same = (actual: unknown, wanted: unknown): Sameness =>
    compare(actual, wanted, item, `${path}[]`);
  const inOrder = every(desired.map((wanted, i) => same(live[i], wanted)));
  if (inOrder !== false) return inOrder;
  const left = [...live];
  const inAnyOrder = every(desired.map((wanted) => {
    const at = left.findIndex((actual) => same(actual, wanted) !== false);
    return at >= 0 && same(left.splice(at, 1)[0], wanted);
  }));
  if (UNORDERED.includes(path)) return inAnyOrder;
  return inAnyOrder !== false && isImmutable(path) ? undefined : false;
}

function sameScalar(live: Untyped, desired: Untyped, type: FieldType): boolean {
  switch (type) {
    case "flag":
      return (live ?? false) === desired;
    case "int32":
    case "int64":
      return `${live ?? 0}` === `${desired}`;
    case "float":
      return Math.fround(live ?? 0) === Math.fround(desired);
    case "seconds":
      return parseFloat(live ?? "0s") === parseFloat(desired);
    default:
      return (live ?? "") === desired;
  }
}

function every(verdicts: readonly Sameness[]): Sameness {
  return !verdicts.includes(false) && (verdicts.includes(undefined) ? undefined : true);
}
