import { getOwn, isFields, jsonEqual, overlay, parseJson } from "../../core/json.ts";
import { type Fields, type KubeObject, LAST_APPLIED, type Manifest } from "../../core/object.ts";
import { isSecret } from "../../core/secrets.ts";
import { isStoredAs } from "../../merge/effective_patch.ts";
import type { ManagedFieldsEntry } from "../../merge/field_path.ts";
import { shapeOf } from "../../merge/kinds.ts";
import { FREE_FORM, memberOf, type Shape } from "../../merge/shape.ts";
import { encodeLastApplied, readLastApplied } from "../../merge/last_applied.ts";
import { mergeThreeWays } from "../../merge/three_way_merge.ts";
import { hookOf } from "../input/annotations.ts";
import { helmReleaseOf } from "../set/helm_release.ts";

export function appliedBy(live: KubeObject, manager: string): ManagedFieldsEntry | undefined {
  return ownersOf(live).find((owner) => owner.manager === manager && owner.operation === "Apply");
}

/**
 * The `managedFields` in which `manager` has applied all that client-side applies wrote, or
 * `undefined` if those wrote nothing. Without it, server-side apply would conflict with our own
 * earlier values, and would leave dropped fields behind.
 */
export function upgradeManagedFields(
  live: KubeObject,
  manager: string,
  isMember = false,
): ManagedFieldsEntry[] | undefined {
  if (live.metadata.annotations?.[LAST_APPLIED] === undefined) return undefined;
  // No set holds what a live Helm release owns, so a member's fields from Helm were taken over.
  const clientSide = ownersOf(live).filter((owner) =>
    (isMember && owner.manager === "helm") || owner.operation === "Update" &&
      (owner.manager === manager || owner.manager === "kubectl-client-side-apply" ||
        owner.fieldsV1?.["f:metadata"]?.["f:annotations"]?.[`f:${LAST_APPLIED}`])
  );
  const [first] = clientSide;
  if (!first) return undefined;
  const ours = [...clientSide, appliedBy(live, manager)];
  const fieldsV1 = ours.reduce<Fields>((all, owner) => overlay(all, owner?.fieldsV1 ?? {}), {});
  // Helm owns a Secret's keys under the name that it sent them by.
  const sent = fieldsV1["f:stringData"];
  if (sent && isSecret(live)) fieldsV1["f:data"] = { ...fieldsV1["f:data"], ...sent };
  const others = live.metadata.managedFields.filter((owner: ManagedFieldsEntry) =>
    !ours.includes(owner)
  );
  return [...others, { ...first, manager, operation: "Apply", fieldsV1 }];
}

/** `live` as if we had applied what Helm deployed, so that what has been dropped since is removed. */
export function asIfApplied(live: KubeObject, deployed: Manifest): KubeObject {
  // Helm does not mark its hooks, so one is Helm's until we have applied it.
  if (!helmReleaseOf(live) && (!hookOf(live) || readLastApplied(live))) return live;
  const ours = readLastApplied(live);
  const applied = encodeLastApplied(
    overlay(deployed, ours ? mergeThreeWays({}, ours, deployed) : {}),
  );
  return overlay(live, { metadata: { annotations: { [LAST_APPLIED]: applied } } }) as KubeObject;
}

/** Whether `manager` has applied just the fields that `desired` names, so none would be dropped. */
export function ownsExactly(
  live: KubeObject,
  desired: Manifest,
  manager: string,
  shape: Shape = shapeOf(desired),
): boolean {
  const owner = appliedBy(live, manager);
  if (!owner || owner.apiVersion !== desired.apiVersion) return false;
  const { apiVersion: _version, kind: _kind, metadata = {}, ...content } = desired;
  const { name: _name, namespace: _namespace, ...named } = metadata;
  const wanted = Object.keys(named).length > 0 ? { ...content, metadata: named } : content;
  const owned = owner.fieldsV1 ?? {};
  return Object.keys(owned).length > 0
    ? sameFields(owned, wanted, live, shape)
    : Object.keys(wanted).length === 0;
}

/**
 * A warning if `desired` drops fields that kubectl's server-side apply, or ours before a switch to
 * its name, still owns. They are not taken over, since the two may be sharing the object.
 */
export function leftToOtherManager(live: KubeObject, desired: Manifest, manager: string): string[] {
  const other = { keelson: "kubectl", kubectl: "keelson" }[manager];
  const left = unnamedFields((other && appliedBy(live, other)?.fieldsV1) || {}, desired);
  if (left.length === 0) return [];
  const fields = left.slice(0, 3).join(", ") +
    (left.length > 3 ? ` and ${left.length - 3} more` : "");
  return [
    `Not in the manifest, but kept for the field manager "${other}": ` +
    `${fields}. To remove that, apply once with --field-manager ${other}`,
  ];
}

function unnamedFields(owned: Fields, desired: unknown, path = ""): string[] {
  return Object.keys(owned).filter((key) => key !== ".").flatMap((key) => {
    const name = key.slice(2);
    const at = key[0] !== "f" ? `${path}[${name}]` : path ? `${path}.${name}` : name;
    const member = memberAt(desired, key, FREE_FORM);
    if (member !== undefined || name === "annotations") {
      return unnamedFields(owned[key], member, at);
    }
    return NEVER_STORED.includes(name) ? [] : at;
  });
}

// A manifest's null for these makes kubectl their owner.
const NEVER_STORED = ["creationTimestamp", "status", LAST_APPLIED];

function ownersOf(live: KubeObject): ManagedFieldsEntry[] {
  return (live.metadata.managedFields ?? []).filter((owner: ManagedFieldsEntry) =>
    !owner.subresource
  );
}

// Keys carry a prefix: `f:` a field, `k:` a keyed item, `v:` a member of a set; `.` is the parent.
function sameFields(owned: Fields, desired: unknown, live: unknown, shape: Shape): boolean {
  const keys = Object.keys(owned).filter((key) => key !== ".");
  // A map or list that is owned whole is replaced whole, so it must be equal as a whole.
  if (keys.length === 0) return typeof desired !== "object" || isStoredAs(desired, live, shape, {});
  if (typeof desired !== "object" || desired === null) return false;
  return keys.length === Object.keys(desired).length && keys.every((key) => {
    const member = memberAt(desired, key, shape);
    return member !== undefined &&
      sameFields(owned[key], member, memberAt(live, key, shape), shapeAt(shape, key));
  });
}

function shapeAt(parent: Shape, key: string): Shape {
  return key[0] === "f" ? memberOf(parent, key.slice(2)) : parent;
}

function memberAt(parent: unknown, key: string, shape: Shape): unknown {
  const [prefix, rest] = [key[0], key.slice(2)];
  if (prefix === "f") return isFields(parent) ? getOwn(parent, rest) : undefined;
  if (!Array.isArray(parent)) return undefined;
  const identity = parseJson(rest);
  if (prefix === "v") return parent.find((item) => jsonEqual(item, identity));
  const defaultOf = (field: string): unknown =>
    memberOf(shape, field).fallback?.({}) ?? (field === "protocol" ? "TCP" : undefined);
  return parent.find((item) =>
    Object.entries(identity).every(([field, value]) =>
      (item?.[field] ?? defaultOf(field)) === value
    )
  );
}
