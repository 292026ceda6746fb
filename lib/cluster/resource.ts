import { InputError } from "../core/errors.ts";
import { isPathSegment } from "../core/names.ts";
import type { ObjectRef } from "../core/ref.ts";

/** A kind as one API version serves it. */
export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** The singular and the short names. */
  aliases: readonly string[];
  /** Names for several kinds at once, such as `all`. */
  categories?: readonly string[];
  verbs: readonly string[];
  /** Such as `status` and `scale`. */
  subresources: readonly string[];
}

/** Some objects of one kind: one by name, those that match, or all. */
export interface Scope {
  resource: Resource;
  /** Absent for a cluster-scoped kind, and for all namespaces. */
  namespace?: string;
  name?: string;
  /** Only the object with this uid: reading it counts a namesake as missing. */
  uid?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export type NamedScope = Scope & { name: string };

export function apiPath(apiVersion: string): string {
  const segments = apiVersion.split("/").map(pathSegment);
  return `/${segments.length === 1 ? "api" : "apis"}/${segments.join("/")}`;
}

export function collectionPath({ resource, namespace }: Scope): string {
  const within = resource.namespaced && namespace ? `/namespaces/${pathSegment(namespace)}` : "";
  return `${apiPath(resource.apiVersion)}${within}/${pathSegment(resource.plural)}`;
}

export function objectPath(scope: NamedScope, subresource?: string): string {
  const path = `${collectionPath(scope)}/${pathSegment(scope.name)}`;
  return subresource ? `${path}/${pathSegment(subresource)}` : path;
}

export function pathSegment(text: string): string {
  if (typeof text === "string" && isPathSegment(text)) return encodeURIComponent(text);
  throw new InputError(`Cannot use "${text}" as a name: it is empty, only dots, or has / or %`);
}

/** The query that narrows a list or a watch to the scope. */
export function selectorQuery(scope: Scope): { labelSelector?: string; fieldSelector?: string } {
  const byName = scope.name && `metadata.name=${scope.name.replace(/[\\,=]/g, "\\$&")}`;
  const fieldSelector = [byName, scope.fieldSelector].filter(Boolean).join(",") || undefined;
  return { labelSelector: scope.labelSelector, fieldSelector };
}

/** A scope with no name is named by its selectors, for messages and events. */
export function refOfScope(scope: Scope): ObjectRef {
  const { resource: { apiVersion, kind }, namespace, labelSelector, fieldSelector } = scope;
  const name = scope.name ??
    `[${[labelSelector, fieldSelector].filter(Boolean).join(",") || "all"}]`;
  return namespace ? { apiVersion, kind, name, namespace } : { apiVersion, kind, name };
}
