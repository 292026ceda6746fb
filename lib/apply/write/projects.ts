// OpenShift answers an ordinary user 403 for a project that does not exist, and lets them make
// one only by a ProjectRequest. It refuses the last-applied annotation, so updates are overlays.
import { readObject } from "../../cluster/read.ts";
import { hasStatus, KeelsonError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { type Answer, create, STRATEGIES, wholeObject, type Write } from "./strategies.ts";

/** How to read a project, and then how to write it, which depends on what the read was told. */
export function projectAccess(
  { cluster, scope, manifest, options }: Omit<Write, "live">,
): { read(): Promise<KubeObject | undefined>; send(write: Write): Promise<Answer> } {
  let mustRequest = manifest.kind === "ProjectRequest";
  return {
    read: () =>
      readObject(cluster, scope, options).catch((error) => {
        if (!hasStatus(error, 403)) throw error;
        mustRequest = true;
        return undefined;
      }),
    async send(write) {
      if (!mustRequest) return await STRATEGIES.patch(write);
      return write.live ? { body: write.live, warnings: [] } : await requestProject(write);
    },
  };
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
