import { InputError } from "./errors.ts";
import { escapeLine } from "./escape.ts";
import type { Manifest } from "./object.ts";

/** Names one object. It can be passed wherever a target is wanted. */
export interface ObjectRef {
  /** Group and version, such as `apps/v1`. */
  apiVersion: string;
  /** The kind, such as `Deployment`. */
  kind: string;
  /** The object's name. */
  name: string;
  /** Absent for cluster-scoped kinds. */
  namespace?: string;
}

export function refOf({ apiVersion = "", kind = "", metadata }: Manifest): ObjectRef {
  const ref = { apiVersion, kind, name: metadata?.name ?? "" };
  return metadata?.namespace ? { ...ref, namespace: metadata.namespace } : ref;
}

/**
 * Names an object as reports and errors do. It is one line, though a Role's name can hold anything.
 *
 * @example Name an object in a log
 * ```ts
 * import assert from "node:assert/strict";
 * import { formatRef } from "@keelson/keelson";
 *
 * assert.equal(formatRef({ kind: "Job", namespace: "shop", name: "backup" }), "Job shop/backup");
 * assert.equal(formatRef({ kind: "Node", metadata: { name: "node-1" } }), "Node node-1");
 * ```
 *
 * @param subject The `ref` of a result or an event, or an object.
 * @returns The kind, then the name behind any namespace, with control characters escaped.
 */
export function formatRef(subject: Omit<ObjectRef, "apiVersion"> | Manifest): string {
  if (typeof subject?.kind !== "string") {
    throw new InputError("Cannot name the object: expected a ref or an object, with a kind");
  }
  const { kind, namespace, name = "" } = "metadata" in subject ? refOf(subject) : subject;
  return escapeLine(`${kind} ${namespace ? `${namespace}/` : ""}${name}`);
}

/** The API group, which is empty for the core group. */
export function groupOf(apiVersion = ""): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));
}

/** `Deployment.apps`, or `ConfigMap` for the core group: a kind, whatever its version. */
export function groupKindOf(
  { apiVersion, kind = "" }: Pick<Manifest, "apiVersion" | "kind">,
): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Equal for two references to one object, even through different API versions. */
export function identityOf(ref: ObjectRef): string {
  return `${groupKindOf(ref)}/${ref.namespace ?? ""}/${ref.name}`;
}
