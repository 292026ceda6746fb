// A revert also restores `managedFields`, or server-side apply could never drop a restored field.
import { jsonEqual, parseJson } from "../../core/json.ts";
import type { Fields, KubeObject, Untyped } from "../../core/object.ts";
import type { ManagedFieldsEntry } from "../../merge/field_path.ts";

/** Owns the restored fields, until they are handed back to their earlier owners. */
export const REVERT_MANAGER = "keelson-revert";

export function managedFieldsOf({ metadata }: KubeObject): ManagedFieldsEntry[] {
  return metadata.managedFields ?? [];
}

/** What the managers other than `manager` own, each as `fieldsV1`. */
export function foreignFields(object: KubeObject, manager: string): Fields[] {
  return managedFieldsOf(object).filter((owner) => owner.manager !== manager)
    .map(({ fieldsV1 = {} }) => fieldsV1);
}

/** Whether a revert created `object`, and has yet to hand its fields back. */
export function isRevived(object: KubeObject): boolean {
  const owners = managedFieldsOf(object);
  return owners.length === 0 || owners.some(({ manager }) => manager === REVERT_MANAGER);
}

/**
 * Whether a revert created `object` in place of one that a run deleted. The server dates every
 * write, so a revert marks such an object by handing its fields back with no date.
 */
export function wasBroughtBack(object: KubeObject): boolean {
  return managedFieldsOf(object).some((owner) => !owner.time && owner.manager !== REVERT_MANAGER);
}

/** `managedFields` that give `live` a new version and change nothing else, until handed back. */
export function fenceOwners(live: KubeObject): Fields[] {
  const { apiVersion } = live;
  const fieldsV1 = { "f:keelsonFence": {} };
  const entry = { manager: REVERT_MANAGER, operation: "Apply", fieldsType: "FieldsV1", fieldsV1 };
  return [...managedFieldsOf(live), { ...entry, apiVersion }];
}

/** What a manager owns of one item, given what it owns of the list. */
export function ownedBelow(ofList: Fields, item: Untyped): Fields[] {
  const names = (key: string): boolean =>
    key.startsWith("k:")
      ? Object.entries(parseJson(key.slice(2))).every(([name, value]) => item[name] === value)
      : key === `v:${JSON.stringify(item)}`;
  return Object.keys(ofList).filter(names).map((key) => ofList[key]);
}

/** The `managedFields` of `live` with the run's changes undone; `undefined` if they already are. */
export function earlierOwners(
  before: KubeObject,
  after: KubeObject,
  live: KubeObject,
): Fields[] | undefined {
  const [had, got, has] = [before, after, live].map(byManager) as [Owners, Owners, Owners];
  const pathsIn = (owners: Owners, id: string): Set<string> =>
    new Set(leavesOf(owners.get(id)?.fieldsV1 ?? {}));
  const reverts = [...has.keys()].filter((id) => has.get(id)?.manager === REVERT_MANAGER);
  const restored = new Set(reverts.flatMap((id) => [...pathsIn(has, id)]));
  let differs = reverts.length > 0;
  const entries = [...new Map([...had, ...has])].flatMap(([id, entry]) => {
    if (reverts.includes(id)) return [];
    const [old, written, now] = [pathsIn(had, id), pathsIn(got, id), pathsIn(has, id)];
    const paths = now.difference(written.difference(old))
      .union(old.difference(written))
      .union(old.intersection(restored));
    differs ||= !jsonEqual([...paths], [...now]);
    const isDated = before.metadata.uid === live.metadata.uid && (had.get(id) ?? entry).time;
    const time = isDated ? entry.time : undefined;
    return paths.size > 0 ? [{ ...entry, time, fieldsV1: treeOf(paths) }] : [];
  });
  // The server takes an empty list to mean no change, and one empty entry to mean none.
  return !differs ? undefined : entries.length > 0 ? entries : [{}];
}

type Owners = Map<string, ManagedFieldsEntry>;

function byManager(object: KubeObject): Owners {
  return new Map(
    managedFieldsOf(object).map((entry) => {
      const { manager, operation, apiVersion, subresource } = entry;
      return [
        [manager, operation, operation === "Update" && apiVersion, subresource].join(),
        entry,
      ];
    }),
  );
}

function leavesOf(owned: Fields, path: string[] = []): string[] {
  return Object.entries(owned).flatMap(([key, below]) => {
    if (key === ".") return JSON.stringify(path);
    const isLeaf = Object.keys(below).length === 0;
    return isLeaf ? JSON.stringify([...path, key]) : leavesOf(below, [...path, key]);
  });
}

function treeOf(paths: Set<string>): Fields {
  const root: Fields = {};
  for (const path of paths) {
    JSON.parse(path).reduce((node: Fields, key: string) => node[key] ??= {}, root)["."] = {};
  }
  return root;
}
