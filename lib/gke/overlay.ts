import { getOwn, isFields, setOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { ruledOut } from "./alternatives.ts";
import { compare, isCleared } from "./compare.ts";
import { DISK_TWINS } from "./constraints.ts";
import { SHARED_FIELDS, withoutOwned } from "./server_owned.ts";
import { type FieldType, fieldType, isMessage, itemType, NODE_POOL } from "./field_types.ts";
import type { DesiredNodePool, NodePool } from "./types.ts";
import { pathTo } from "./updates.ts";

const BOOT_DISK = fieldType(NODE_POOL.config, "bootDisk");

/**
 * The whole pool as it should be, without output fields. GKE replaces a nested object rather than
 * merging it, so requests are cut from this and not from `desired`.
 */
export function overlayPool(live: NodePool, desired: DesiredNodePool): Fields {
  const pool = overlayAt("", live, desired, NODE_POOL);
  if (desired.autoscaling?.enabled === false) pool.autoscaling = { enabled: false };
  if (pool.config) settleConfig(pool.config, live.config ?? {}, desired.config ?? {});
  return pool;
}

function overlayAt(path: string, live: Untyped, desired: Untyped, type?: FieldType): Untyped {
  if (itemType(type) && live && desired && compare(live, desired, type!, path)) {
    return structuredClone(live);
  }
  if (isCleared(desired, type, path)) return {};
  const hasMembers = type === "map" || isMessage(type);
  if (!hasMembers || !isFields(desired ?? live)) return structuredClone(desired ?? live);
  const merged: Fields = {};
  const dropped = ruledOut(path, live ?? {}, desired ?? {});
  for (const name of Object.keys({ ...live, ...desired })) {
    const member = fieldType(type, name);
    if (member === "output" || dropped.includes(name)) continue;
    const value = overlayAt(pathTo(path, name), getOwn(live, name), getOwn(desired, name), member);
    setOwn(merged, name, value);
  }
  return merged;
}

function settleConfig(merged: Fields, live: Fields, desired: Fields): void {
  for (const field of SHARED_FIELDS) {
    if (merged[field]) merged[field] = desired[field] ?? withoutOwned(field, merged[field]);
  }
  if (desired.accelerators) {
    const type = itemType(fieldType(NODE_POOL.config, "accelerators"));
    merged.accelerators = desired.accelerators.map((wanted: Fields) => {
      const isTwin = (other: Fields): boolean => other.acceleratorType === wanted.acceleratorType;
      return overlayAt("config.accelerators[]", live.accelerators?.find(isTwin), wanted, type);
    });
  }
  // A live value that contradicts a desired one must not ride along.
  for (const [flat, nested] of DISK_TWINS) {
    if (desired[flat] && merged.bootDisk?.[nested]) {
      const twin = { ...desired.bootDisk, [nested]: `${desired[flat]}` };
      merged.bootDisk = overlayAt("config.bootDisk", merged.bootDisk, twin, BOOT_DISK);
    } else if (desired.bootDisk?.[nested] && !desired[flat]) delete merged[flat];
  }
}
