import type { Cluster } from "../cluster/cluster.ts";
import { resolveKind } from "../cluster/discovery.ts";
import { provesAbsence, readList } from "../cluster/read.ts";
import { pathSegment } from "../cluster/resource.ts";
import type { Target } from "../cluster/target.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import { jsonEqual, without } from "../core/json.ts";
import { type Fields, type KubeObject, LAST_APPLIED } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { type Need, needsOf } from "../core/pod_needs.ts";
import { formatRef } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { COUNT } from "../core/rules.ts";
import { selectorFieldText } from "../core/selector.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { recordAfterRollback } from "../merge/rolled_back.ts";
import type { Outcome, Run, Task } from "../run/run.ts";
import { isObserved, waitBriefly } from "../wait/wait_briefly.ts";
import { editObject, withWarnings } from "./edit.ts";
import {
  operate,
  refuseIfPaused,
  ROLLING,
  ROLLOUT_OPTIONS,
  type RolloutOptions,
} from "./operation.ts";

/** Options of {@link rollback}. */
export interface RollbackOptions extends RolloutOptions {
  /**
   * The revision to return to, as `kubectl rollout history` numbers them.
   * @default 0, the one before the present template
   */
  toRevision?: number;
}

const OPTIONS: OptionRules<RollbackOptions> = { ...ROLLOUT_OPTIONS, toRevision: COUNT };

const REVISION = "deployment.kubernetes.io/revision";
const BOOKKEEPING = [
  LAST_APPLIED,
  REVISION,
  `${REVISION}-history`,
  "deployment.kubernetes.io/desired-replicas",
  "deployment.kubernetes.io/max-replicas",
  "deprecated.deployment.rollback.to",
];

/** One entry in a workload's history. */
interface Revision {
  number: number;
  /** The numbers that a Deployment's revision had before it was rolled back to. */
  formerNumbers?: number[];
  template: Fields;
  /** A Deployment's annotations at the time. */
  annotations?: Record<string, string>;
}

// Enough to tell whether a Secret exists, without fetching its values.
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/**
 * Returns Deployments, DaemonSets or StatefulSets to an earlier pod template, as
 * `kubectl rollout undo` does. Without `toRevision`, a second call undoes the first.
 *
 * @example Undo a release
 * ```ts ignore
 * import { connect, rollback } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await rollback(cluster, "deploy/web", { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"deploy/web"`, selections or objects.
 * @param options The revision, waiting for the rollout, a dry run and the like.
 * @returns A result for each object.
 * @throws {InputError} If a target is of another kind, before any write.
 * @throws {ReportError} If any object lacks the revision or something that its pods need, is paused
 * or failed, or the time ran out.
 */
export async function rollback<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  options: RollbackOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  const what = { verb: "roll back", targets, kinds: ROLLING, needsNewPods: true };
  return await operate(cluster, what, options, rollBackOne);
}

async function rollBackOne(run: Run<RollbackOptions>, task: Task): Promise<Outcome> {
  let first: KubeObject | undefined;
  let revision: Revision | undefined;
  let unchecked: string[] = [];
  const change = await editObject(run, task, async (live) => {
    first ??= live;
    // Chosen once: after a write whose reply was lost, "the previous" is the one we just left.
    revision ??= await findRevision(
      run,
      await onceRecorded(run, task, live),
      run.options.toRevision ?? 0,
    );
    if (hasTemplate(live, revision.template)) return undefined;
    refuseIfPaused("roll back", live);
    if (!hasTemplate(live, first.spec.template)) {
      throw new KeelsonError(
        `Cannot roll back ${formatRef(task.ref)}: its pod template has just been changed again, ` +
          "so check its history first",
      );
    }
    unchecked = await refuseLostReferences(run, live, revision.template);
    const earlier = revision.annotations && without(revision.annotations, BOOKKEEPING);
    const annotations = {
      ...earlier && restore(live, earlier),
      [LAST_APPLIED]: recordAfterRollback(live, revision.template, earlier),
    };
    const template = { ...revision.template, $patch: "replace" };
    const body = { metadata: { annotations }, spec: { template } };
    // Under apply's name, so that a server-side apply also removes what only this revision has.
    return { type: "strategic", body, fieldManager: "keelson" };
  });
  return withWarnings(change, unchecked);
}

/** The history lacks the latest changes until the controller has seen them. It may also be down. */
async function onceRecorded(run: Run, { scope }: Task, live: KubeObject): Promise<KubeObject> {
  if (isObserved(live)) return live;
  const { cluster, options: { signal } } = run;
  const [seen] = await waitBriefly(cluster, [{ scope, written: live }], isObserved, { signal });
  return seen && hasTemplate(seen, live.spec.template) ? seen : live;
}

/** The patch that brings back a Deployment's earlier annotations, such as the change cause. */
function restore({ metadata }: KubeObject, earlier: Fields): Fields {
  const cleared = Object.fromEntries(Object.keys(metadata.annotations ?? {}).map((k) => [k, null]));
  return without({ ...cleared, ...earlier }, BOOKKEEPING);
}

/** The revision with that number or, for 0, the one before the workload's present template. */
async function findRevision(run: Run, workload: KubeObject, number: number): Promise<Revision> {
  const history = await readHistory(run, workload);
  const found = number === 0
    ? previousOf(workload, history)
    : history.find((revision) =>
      [revision.number, ...revision.formerNumbers ?? []].includes(number)
    );
  if (found) return found;
  const kept = history.map((revision) => revision.number).reverse().join(", ") || "none";
  throw new KeelsonError(
    `Cannot roll back ${formatRef(workload)}: it has no ` +
      `${number === 0 ? "earlier revision" : `revision ${number}`} (revisions kept: ${kept})`,
  );
}

function hasTemplate(workload: KubeObject, template: Fields): boolean {
  return jsonEqual(bare(workload.spec.template), bare(template));
}

/** By template, since the controller may not have recorded the latest change yet. */
function previousOf(workload: KubeObject, history: readonly Revision[]): Revision | undefined {
  const others = history.filter(({ template }) => !hasTemplate(workload, template));
  // A ControllerRevision lacks the defaults of later Kubernetes versions, so it may never match.
  const isNewestCurrent = others.length === history.length && workload.kind !== "Deployment" &&
    workload.status?.observedGeneration === workload.metadata.generation;
  return others[isNewestCurrent ? 1 : 0];
}

/** Newest first. */
async function readHistory({ cluster, options }: Run, workload: KubeObject): Promise<Revision[]> {
  const { namespace, uid } = workload.metadata;
  const isDeployment = workload.kind === "Deployment";
  const kind = isDeployment ? "ReplicaSet" : "ControllerRevision";
  const resource = await resolveKind(cluster, { apiVersion: "apps/v1", kind }, options);
  const labelSelector = selectorFieldText(workload.spec.selector);
  const { items } = await readList(cluster, { resource, namespace, labelSelector }, options);
  return items
    .filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid))
    .map(isDeployment ? fromReplicaSet : fromControllerRevision)
    .filter(({ number }) => number > 0)
    .sort((a, b) => b.number - a.number);
}

function fromReplicaSet({ metadata: { annotations = {} }, spec }: KubeObject): Revision {
  const { metadata } = spec.template;
  const labels = without(metadata.labels, ["pod-template-hash"]);
  const number = Number(annotations[REVISION]);
  const formerNumbers = annotations[`${REVISION}-history`]?.split(",").map(Number);
  const template = { ...spec.template, metadata: { ...metadata, labels } };
  return { number, formerNumbers, template, annotations };
}

function fromControllerRevision({ revision, data }: KubeObject): Revision {
  return { number: revision, template: data.spec.template };
}

function bare(template: Fields): Fields {
  const metadata = without(template.metadata ?? {}, ["creationTimestamp"]);
  return { metadata, spec: template.spec };
}

/**
 * Refuses a template that needs an object or key which is gone, unless the workload does already.
 * An account that may not look can still roll back, and gets a warning for each such object.
 */
async function refuseLostReferences(
  { cluster, options: { signal } }: Run,
  workload: KubeObject,
  template: Fields,
): Promise<string[]> {
  const { metadata: { namespace }, spec } = workload;
  // These volumes are replaced by each pod's own claim.
  const ownClaims = (spec.volumeClaimTemplates ?? []).map((claim: Fields) => claim.metadata?.name);
  const required = (pod: Fields): Need[] => {
    const volumes = pod.volumes?.filter(({ name }: Fields) => !ownClaims.includes(name));
    // A kubelet goes on without a missing pull secret.
    return needsOf({ ...pod, volumes, imagePullSecrets: [] }).filter((one) => !one.optional);
  };
  const [wanted, present] = [template, spec.template]
    .map(({ spec }) => Map.groupBy(required(spec), ({ kind, name }) => `${kind} ${name}`));
  const keysOf = (uses: Need[] = []): Set<string> => new Set(uses.flatMap(({ keys }) => keys));
  const lost: string[] = [];
  const warnings: string[] = [];
  for (const [need, uses] of wanted!) {
    const keys = [...keysOf(uses).difference(keysOf(present!.get(need)))];
    if (present!.has(need) && keys.length === 0) continue;
    const { kind, name } = uses[0]!;
    const plural = `${kind.toLowerCase()}s`;
    try {
      const path = `/api/v1/namespaces/${namespace}/${plural}/${pathSegment(name)}`;
      const accept = keys.length === 0 ? METADATA_ONLY : undefined;
      const { body } = await cluster.request(path, { accept, signal });
      const gone = keys.filter((key) => !Object.hasOwn({ ...body.data, ...body.binaryData }, key));
      if (body.metadata.deletionTimestamp) lost.push(need);
      else lost.push(...gone.map((key) => `the key ${key} of ${need}`));
    } catch (error) {
      if (provesAbsence(error)) lost.push(need);
      else if (!hasStatus(error, 403)) throw error;
      else warnings.push(`That revision needs ${need}; to check for it, allow get on ${plural}`);
    }
  }
  if (lost.length === 0) return warnings;
  throw new KeelsonError(
    `Cannot roll back ${formatRef(workload)}: the pods of that revision could not start ` +
      `without ${lost.join(", ")}; restore what is gone, or apply the earlier manifests`,
  );
}
