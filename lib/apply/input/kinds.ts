// The kinds that a run treats in a way of their own.
import type { NamedScope } from "../../cluster/resource.ts";
import type { Manifest } from "../../core/object.ts";
import { groupKindOf, type ObjectRef } from "../../core/ref.ts";

type Typed = Pick<ObjectRef, "apiVersion" | "kind">;

export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";
export const QUOTA = "ResourceQuota";

export function isProject(ref: Typed): boolean {
  return /^Project(Request)?\.project\.openshift\.io$/.test(groupKindOf(ref));
}

export function isNamespace(ref: Typed): boolean {
  return groupKindOf(ref) === "Namespace" || isProject(ref);
}

export function isAdmissionRule({ apiVersion }: Manifest): boolean {
  return apiVersion?.startsWith("admissionregistration.k8s.io/") ?? false;
}

/** A ProjectRequest is not stored: it is read, waited for and deleted as its Project. */
export function storedScope(scope: NamedScope): NamedScope {
  if (!isProject(scope.resource)) return scope;
  return { ...scope, resource: { ...scope.resource, kind: "Project", plural: "projects" } };
}

export function isJob(ref: Typed): boolean {
  return groupKindOf(ref) === "Job.batch";
}

/** The kinds of hook that are waited for. */
export function runsToEnd(ref: Typed): boolean {
  return isJob(ref) || groupKindOf(ref) === "Pod";
}
