import { resourceOf } from "../../cluster/definitions.ts";
import { readObject } from "../../cluster/read.ts";
import type { NamedScope } from "../../cluster/resource.ts";
import { type Change, resultOf } from "../../cluster/write.ts";
import { ApiError, hasStatus, KeelsonError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { formatRef } from "../../core/ref.ts";
import { withAssigned } from "../../merge/assigned.ts";
import { readLastApplied } from "../../merge/last_applied.ts";
import { alreadyMatches } from "../../merge/matches.ts";
import { withoutNulls } from "../../merge/nulls.ts";
import { rewrite } from "../../run/conflicts.ts";
import { deleteObject } from "../../run/delete.ts";
import type { Task } from "../../run/run.ts";
import { waitAll } from "../../wait/wait_all.ts";
import { claimsOf, requiredBy } from "../guards/in_use.ts";
import { dataLostWith } from "../guards/owners.ts";
import { dataAtRisk } from "../input/data_kinds.ts";
import { isJob } from "../input/kinds.ts";
import { respectingSet } from "../set/membership.ts";
import { predict } from "./dry_run.ts";
import { type Answer, create, STRATEGIES, wholeObject, type Write } from "./strategies.ts";

type Update = Write & { live: KubeObject };

// Each kind words it in its own way.
const IMMUTABLE =
  /immutable|(may not|cannot|can not) (change|be (changed|modified|updated))|updates to .* are forbidden/i;

/** Answers a refused update: with a new object if that is asked for and safe, or with advice. */
export async function recreateIfImmutable(
  refusal: ApiError,
  write: Update,
  task: Task,
  inputs: readonly { manifest: Manifest }[],
): Promise<Change> {
  const { live, options } = write;
  const fields = immutableFields(refusal, write);
  if (fields.length === 0) throw refusal;
  const refuse = (advice: string): ApiError =>
    new ApiError(`Cannot change ${fields.join(", ")} in place. ${advice}`, refusal, {
      cause: refusal,
    });
  const growsClaims = fields.includes("spec.volumeClaimTemplates");
  const unlike = growsClaims && await claimUnlikeTemplate(write);
  if (unlike) throw refuse(unlike);
  if (!options.recreate) {
    // After an escaped line feed, the server may go on with a long diff.
    const [said] = refusal.message.split("\\n");
    throw refuse(`Undo the change, or use the option recreate (--recreate). ${said}`);
  }
  // The claim would linger for as long as its pods, and take its data along long after this run.
  const user = live.kind === "PersistentVolumeClaim" &&
    inputs.find(({ manifest }) =>
      manifest.metadata?.namespace === live.metadata.namespace &&
      manifest.spec?.replicas !== 0 &&
      requiredBy(manifest).some(({ kind, name }) =>
        kind === live.kind && name === live.metadata.name
      )
    );
  const risk = await dataLostWith(live, write) ??
    (user && `${formatRef(user.manifest)} still needs it: give the new claim another name`);
  if (risk) throw refuse(risk);

  // The new StatefulSet adopts the pods, so a database need not stop for its claims to grow.
  const keepsPods = growsClaims && fields.length === 1 && live.status?.replicas > 0;
  const changed = await recreate(write, task, keepsPods).catch((error) =>
    Promise.reject(error instanceof RefusedAnew ? refuse(error.message) : error)
  );
  return {
    ...changed,
    warnings: [`Re-created, to change ${fields.join(", ")}`, ...changed.warnings ?? []],
  };
}

class RefusedAnew extends KeelsonError {}

/** Deletes the object and creates it again, once the server has said that it would take the new one. */
export async function recreate(write: Update, task: Task, keepsPods = false): Promise<Change> {
  const { live, options } = write;
  // The server validates and admits an object before it finds the name taken.
  await create({ ...write, options: { ...options, dryRun: true } }, wholeObject(write.manifest))
    .catch((error) => {
      if (hasStatus(error, 409) && error.reason === "AlreadyExists") return;
      if (!(error instanceof ApiError)) throw error;
      const left = "It was left as it is, since the server would refuse the new one";
      throw new RefusedAnew(`${left}: ${error.message}`, { cause: error });
    });
  // The server cannot show the new object while the old one has its name.
  if (options.dryRun) {
    return { before: live, after: predict(live, write.manifest), action: "replaced" };
  }
  const { body: after, warnings } = await replace(write, task, keepsPods);
  return { before: live, after, warnings, action: "replaced" };
}

/** Returns once the object is gone, and its pods too, so that two runs of a Job never overlap. */
export async function deleteAndWait(
  { cluster, options }: Pick<Write, "cluster" | "options">,
  scope: NamedScope,
  live: KubeObject,
): Promise<void> {
  await deleteObject(cluster, scope, live, { ...options, withPods: isRunning(live) });
  await untilGone({ cluster, options, scope, live });
}

/** An object that is being deleted would take the write along, so it has to go first. */
export async function outwait(
  write: Update,
  send: (write: Write) => Promise<Answer>,
): Promise<void> {
  // The manifest may be what drops the finalizer that holds it.
  const finalizers = readLastApplied(write.live)?.metadata?.finalizers ??
    write.manifest.metadata?.finalizers;
  if (finalizers) await send({ ...write, manifest: respectingSet(write.manifest, write.live) });
  await untilGone(write);
}

async function untilGone(
  { cluster, scope, live, options }: Omit<Update, "manifest">,
): Promise<void> {
  const { signal, onEvent, stuckTimeout } = options;
  const waiting = { signal, onEvent, stuckTimeout, for: "deleted" } as const;
  const [gone] = await waitAll(cluster, [{ scope, earlier: live }], waiting);
  if (gone?.error) throw gone.error;
}

function isRunning(job: KubeObject): boolean {
  return isJob(job) && job.status?.active > 0;
}

async function replace(write: Update, task: Task, keepsPods: boolean): Promise<Answer> {
  const { cluster, scope, live, manifest, options } = write;
  const spare = (now: KubeObject): string | undefined => {
    respectingSet(manifest, now);
    return dataAtRisk(now, options.allowDataLoss);
  };
  const propagationPolicy = keepsPods ? "Orphan" : undefined;
  const deleting = { ...options, propagationPolicy, withPods: isRunning(live) } as const;
  const { skipped } = await deleteObject(cluster, scope, live, deleting, spare);
  if (skipped) throw new KeelsonError(skipped);
  // If the rest fails, the report must still say that something changed.
  task.result = resultOf(task.ref, { before: live });
  await untilGone(write);
  const strategy = STRATEGIES[options.strategy ?? "three-way"];
  const again = (live?: KubeObject): Promise<Answer> =>
    strategy({ ...write, manifest: respectingSet(manifest, live), live });
  try {
    return await rewrite(cluster, scope, options, again, [undefined]);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const message = `It was deleted, but could not be created again: ${error.message}`;
    throw new KeelsonError(message, { cause: error });
  }
}

/** A new template alone would leave the claims as they are, and so change nothing. */
async function claimUnlikeTemplate(
  { cluster, live, manifest, options }: Update,
): Promise<string | undefined> {
  const resource = resourceOf("v1", "PersistentVolumeClaim", true);
  const { namespace } = live.metadata;
  for (const { name, template } of claimsOf(manifest)) {
    const claim = await readObject(cluster, { resource, namespace, name }, options);
    const { resources, storageClassName, accessModes, volumeMode } = template.spec ?? {};
    const spec = withoutNulls({ resources, storageClassName, accessModes, volumeMode });
    if (!claim || alreadyMatches(claim, { apiVersion: "v1", kind: claim.kind, spec })) continue;
    return `The claim ${name} would stay as it is. To grow the claims, patch ` +
      "spec.resources.requests.storage in each, and then use the option recreate (--recreate), which keeps the pods running";
  }
}

function immutableFields({ causes }: ApiError, { live, manifest }: Update): string[] {
  const fields = causes.filter(({ message = "" }) => IMMUTABLE.test(message)).flatMap((cause) => {
    if (cause.field !== "spec") return cause.field ?? "a field";
    // Pods, claims and StatefulSets blame all of `spec`, and quote the fields that may change.
    const { apiVersion, kind } = live;
    const spec = withAssigned(manifest, live, "all").spec ?? {};
    const changed = Object.keys(spec).filter((name) =>
      !alreadyMatches(live, { apiVersion, kind, spec: { [name]: spec[name] } })
    );
    const dropped = Object.keys(readLastApplied(live)?.spec ?? {})
      .filter((name) => spec[name] === undefined && live.spec?.[name] !== undefined);
    const differing = [...changed, ...dropped]
      .filter((name) => !cause.message?.includes(`'${name}'`));
    return differing.length > 0 ? differing.map((name) => `spec.${name}`) : "spec";
  });
  return [...new Set(fields)];
}
