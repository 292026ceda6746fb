import { getOwn, jsonEqual } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { sameScopes } from "./scopes.ts";
import { withoutOwned } from "./server_owned.ts";
import { type FieldType, fieldType, isMessage, itemType, NODE_POOL } from "./field_types.ts";

/** Creation only, or compared by the planner. */
const NOT_COMPARED = [
  "name",
  "initialNodeCount",
  "networkConfig.createPodRange",
  "nodeCount",
  "version",
];

type Comparison = (live: Untyped, desired: Untyped, type: FieldType) => boolean;

const SPECIAL: Record<string, Comparison> = {
  "locations": sameSet,
  "config.tags": sameSet,
  "config.labels": (live, desired) => jsonEqual(withoutOwned("labels", live, desired), desired),
  "config.resourceLabels": (live, desired) =>
    jsonEqual(withoutOwned("resourceLabels", live, desired), desired),
  "config.taints": (live, desired) =>
    sameSet(withoutOwned("taints", live, desired).map(taintText), desired.map(taintText)),
  "config.accelerators": (live = [], desired, type) =>
    satisfies(live.toSorted(byType), desired.toSorted(byType), type),
  "config.oauthScopes": (live = [], desired) => sameScopes(live, desired),
  "config.imageType": (live = "", desired) => live.toUpperCase() === desired.toUpperCase(),
  "config.serviceAccount": (live, desired) => (live || "default") === (desired || "default"),
  "config.kubeletConfig.cpuCfsQuota": (live = true, desired) => live === desired,
};

/** The paths of the fields that `desired` gives and `live` does not match. */
export function driftedFields(
  live: Fields | undefined,
  desired: Fields,
  type: FieldType = NODE_POOL,
  prefix = "",
): string[] {
  return Object.entries(desired).flatMap(([name, wanted]) => {
    const path = prefix + name;
    const member = fieldType(type, name);
    if (!member || NOT_COMPARED.includes(path)) return [];
    const actual = getOwn(live, name) ?? undefined;
    if (isMessage(member)) return driftedFields(actual, wanted, member, `${path}.`);
    const compare: Comparison = getOwn(SPECIAL, path) ?? satisfies;
    return compare(actual, wanted, member) ? [] : [path];
  });
}

/** Only what `desired` gives counts, and GKE leaves out whatever is false, zero or empty. */
export function satisfies(live: Untyped, desired: Untyped, type: FieldType): boolean {
  const item = itemType(type);
  if (item) {
    return (live?.length ?? 0) === desired.length &&
      desired.every((wanted: unknown, i: number) => satisfies(live[i], wanted, item));
  }
  if (type === "map" || isMessage(type)) {
    return Object.entries(desired).every(([name, wanted]) =>
      satisfies(getOwn(live, name), wanted, fieldType(type, name) ?? "text")
    );
  }
  if (type instanceof Set) return live ? live === desired : desired.endsWith("UNSPECIFIED");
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

function sameSet(live: readonly string[] = [], desired: readonly string[]): boolean {
  return new Set(live).symmetricDifference(new Set(desired)).size === 0;
}

function taintText({ key, value, effect }: Fields): string {
  return `${key}=${value ?? ""}:${effect}`;
}

function byType(a: Fields, b: Fields): number {
  return `${a.acceleratorType}`.localeCompare(b.acceleratorType);
}
