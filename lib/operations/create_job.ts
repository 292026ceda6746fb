import type { Cluster } from "../cluster/cluster.ts";
import { readObject } from "../cluster/read.ts";
import { collectionPath, type NamedScope, refOfScope } from "../cluster/resource.ts";
import { resolveNamed } from "../cluster/target.ts";
import { type Change, writeRequest, type Written } from "../cluster/write.ts";
import { ApiError, hasStatus, KeelsonError, unlessForbidden } from "../core/errors.ts";
import { jsonEqual } from "../core/json.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import type { WriteOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { drawName } from "./job_source.ts";

export type StartedJob = Change & { scope: NamedScope; after: KubeObject };

/** Creates the Job once. With the option `name`, one that exists and does the same work is taken up. */
export async function createJob(
  cluster: Cluster,
  manifest: Manifest,
  options: WriteOptions & { name?: string },
): Promise<StartedJob> {
  const { generateName, name: own, ...metadata } = manifest.metadata ?? {};
  const fixedName = options.name ?? (own || undefined);
  const named = (name: string): Manifest => ({ ...manifest, metadata: { ...metadata, name } });
  const job = named(fixedName ?? drawName(generateName ?? ""));
  const scope = await resolveNamed(cluster, job, options);
  const post = (body: Manifest, dryRun: boolean | undefined): Promise<Written> =>
    cluster.request(collectionPath(scope), {
      ...writeRequest({ ...options, dryRun, fieldManager: "keelson" }),
      method: "POST",
      body,
    });

  // Afterwards, a Job that was there all along would look like the work of a lost reply. But an
  // account that only starts Jobs need not be able to read them.
  let live = fixedName === undefined
    ? undefined
    : await readObject(cluster, scope, options).catch(unlessForbidden);
  if (!live) {
    try {
      const { body: after, warnings } = await post(job, options.dryRun);
      return { scope, after, warnings };
    } catch (error) {
      // A resend may be refused because the first try succeeded, by a quota for one.
      const isOurs = error instanceof ApiError && error.repeated && !options.dryRun;
      const isTaken = hasStatus(error, 409) && error.reason === "AlreadyExists";
      if (!isOurs && !isTaken) throw error;
      if (!isOurs && fixedName === undefined) return await createJob(cluster, manifest, options);
      if (!isOurs && !options.name) throw nameIsTaken(scope);
      live = await readObject(cluster, scope, options);
      if (!live) throw error;
      if (isOurs) return { scope, after: live };
    }
  }
  if (!options.name) throw nameIsTaken(scope);
  // Only the server can fill in the defaults that make the two comparable.
  const { body: twin } = await post(named(drawName(scope.name)), true);
  if (!jsonEqual(twin.spec.template.spec, live.spec.template.spec)) {
    throw new KeelsonError(
      `Cannot run ${formatRef(refOfScope(scope))}: a Job of that name has a different pod spec, ` +
        "so delete it or use generateName",
    );
  }
  return { scope, before: live, after: live, warnings: ["It exists, so it was not run again"] };
}

function nameIsTaken(scope: NamedScope): KeelsonError {
  return new KeelsonError(
    `Cannot run ${formatRef(refOfScope(scope))}: it exists from an earlier run; delete it, use ` +
      "generateName, or give its name as the option name (--name) to get that run's outcome",
  );
}
