import { getOwn, isFields, setOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { satisfies } from "./compare.ts";
import { DISK_TWINS, TOTAL_LIMITS, ZONE_LIMITS } from "./constraints.ts";
import { SHARED_FIELDS, withoutOwned } from "./server_owned.ts";
import { type FieldType, fieldType, isMessage, itemType, NODE_POOL } from "./field_types.ts";
import type { DesiredNodePool, NodePool } from "./types.ts";

/**
 * The whole pool as it should be, without output fields. GKE replaces a nested object rather than
 * merging it, so requests are cut from this and not from `desired`.
 */
export function overlayPool(live: NodePool, desired: DesiredNodePool): Fields {
  const pool = overlay(live, desired, NODE_POOL);
  if (desired.autoscaling?.enabled === false) pool.autoscaling = { enabled: false };
  else if (desired.autoscaling) dropOtherLimits(pool.autoscaling, desired.autoscaling);
  if (pool.config) settleConfig(pool.config, live.config ?? {}, desired.config ?? {});
  return pool;
}

function overlay(live: Untyped, desired: Untyped, type: FieldType | undefined): Untyped {
  if (type && itemType(type) && live && desired && satisfies(live, desired, type)) {
    return structuredClone(live);
  }
  const hasMembers = type === "map" || isMessage(type);
  if (!hasMembers || !isFields(desired ?? live)) return structuredClone(desired ?? live);
  const merged: Fields = {};
  for (const name of Object.keys({ ...live, ...desired })) {
    const member = fieldType(type, name);
    if (member === "output") continue;
    setOwn(merged, name, overlay(getOwn(live, name), getOwn(desired, name), member));
  }
  return merged;
}

/** Limits per zone and limits in total exclude each other. */
function dropOtherLimits(merged: Fields, desired: Fields): void {
  const kinds = [ZONE_LIMITS, TOTAL_LIMITS];
  const chosen = kinds.find((pair) => pair.some((at) => desired[at])) ??
    kinds.find((pair) => pair.some((at) => at in desired));
  if (!chosen) return;
  for (const at of chosen === ZONE_LIMITS ? TOTAL_LIMITS : ZONE_LIMITS) delete merged[at];
}

function settleConfig(merged: Fields, live: Fields, desired: Fields): void {
  for (const field of SHARED_FIELDS) {
    if (merged[field]) merged[field] = desired[field] ?? withoutOwned(field, merged[field]);
  }
  if (desired.accelerators) {
    const type = itemType(fieldType(NODE_POOL.config, "accelerators"));
    merged.accelerators = desired.accelerators.map((wanted: Fields) => {
      const isTwin = (other: Fields): boolean => other.acceleratorType === wanted.acceleratorType;
      return overlay(live.accelerators?.find(isTwin), wanted, type);
    });
  }
  // A live value that contradicts a desired one must not ride along.
  for (const [flat, nested] of DISK_TWINS) {
    if (desired[flat] && merged.bootDisk?.[nested]) merged.bootDisk[nested] = `${desired[flat]}`;
    else if (desired.bootDisk?.[nested] && !desired[flat]) delete merged[flat];
  }
  if (desired.spot && !desired.preemptible) delete merged.preemptible;
  if (desired.preemptible && !desired.spot) delete merged.spot;
}
