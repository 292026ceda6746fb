import { readObject } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import type { Change } from "../cluster/write.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { groupKindOf, type ObjectRef } from "../core/ref.ts";
import { readAndWrite } from "../run/conflicts.ts";
import { respectingSet } from "./prune/membership.ts";
import type { Outcome } from "../run/run.ts";
import { type Answer, create, STRATEGIES, wholeObject, type Write } from "./strategies.ts";

export function isProject(ref: Pick<ObjectRef, "apiVersion" | "kind">): boolean {
  return /^Project(Request)?\.project\.openshift\.io$/.test(groupKindOf(ref));
}

/** A ProjectRequest is not stored: it is read, waited for and deleted as its Project. */
export function storedScope(scope: NamedScope): NamedScope {
  if (!isProject(scope.resource)) return scope;
  return { ...scope, resource: { ...scope.resource, kind: "Project", plural: "projects" } };
}

/**
 * OpenShift answers an ordinary user 403 for a project that does not exist, and lets them make
 * one only by a ProjectRequest. It refuses the last-applied annotation, so updates are overlays.
 */
export function convergeProject(write: Omit<Write, "live">): Promise<Outcome> {
  const { cluster, scope, manifest, options } = write;
  let mustRequest = manifest.kind === "ProjectRequest";
  const read = () =>
    readObject(cluster, scope, options).catch((error) => {
      if (!hasStatus(error, 403)) throw error;
      mustRequest = true;
      return undefined;
    });
  const step = async (live?: KubeObject, unanswered?: Change): Promise<Outcome> => {
    const { before } = unanswered ?? { before: live };
    if (!live && options.create === false) return { skipped: "It does not exist" };
    if (mustRequest && live) return { before, after: live };
    const { body: after, warnings } = mustRequest
      ? await requestProject({ ...write, live })
      : await STRATEGIES.patch({ ...write, manifest: respectingSet(manifest, live), live });
    return { before, after, warnings };
  };
  return readAndWrite({ name: scope.name, read, write: step, signal: options.signal });
}

async function requestProject(write: Write): Promise<Answer> {
  const { scope, manifest } = write;
  const { apiVersion, metadata, displayName, description } = wholeObject(manifest);
  const request = {
    apiVersion,
    kind: "ProjectRequest",
    metadata,
    displayName: displayName ?? metadata?.annotations?.["openshift.io/display-name"],
    description: description ?? metadata?.annotations?.["openshift.io/description"],
  };
  const requests = { ...scope, resource: { ...scope.resource, plural: "projectrequests" } };
  try {
    return await create({ ...write, scope: requests }, request);
  } catch (error) {
    if (!hasStatus(error, 409) || error.repeated) throw error;
    const message = `The project ${scope.name} exists, and this user may not read it`;
    throw new KeelsonError(message, { cause: error });
  }
}
