import { DATA_KIND_LIST } from "../apply/input/data_kinds.ts";
import { isJob } from "../apply/input/kinds.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { GuardedRequest } from "../cluster/connection.ts";
import { readExisting } from "../cluster/read.ts";
import { objectPath } from "../cluster/resource.ts";
import type { Target } from "../cluster/target.ts";
import { check } from "../core/check.ts";
import { hasStatus, KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { formatRef, groupKindOf, groupOf } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { COUNT } from "../core/rules.ts";
import { countOf } from "../core/status.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { type Outcome, Run, type Task } from "../run/run.ts";
import { isJudgedByConvention, readiness } from "../wait/readiness.ts";
import { lacksStatusForGood } from "../wait/related_rules.ts";
import { progressing, type Readiness, ready } from "../wait/verdict.ts";
import { judgeReplicaSet } from "../wait/workload_rules.ts";
import { editObject } from "./edit.ts";
import { type Kinds, planTargets, ROLLOUT_OPTIONS, type RolloutOptions } from "./operation.ts";
import type { UpdateOptions } from "./update.ts";

/** Options of {@link scale}. */
export interface ScaleOptions extends RolloutOptions, Pick<UpdateOptions, "allowDataLoss"> {
  /**
   * Fail for an object that has neither this count nor the wanted one.
   * @default any count
   */
  currentReplicas?: number;
}

const OPTIONS: OptionRules<ScaleOptions> = {
  ...ROLLOUT_OPTIONS,
  currentReplicas: COUNT,
  allowDataLoss: DATA_KIND_LIST,
};

const SCALABLE: Kinds = {
  accepts: (resource) => isJob(resource) || resource.subresources.includes("scale"),
  expected: "a Job, or a kind with the scale subresource",
};

/**
 * Sets the replicas of any kind that has the scale subresource, or the parallelism of a Job.
 *
 * @example Stop every worker
 * ```ts ignore
 * import { connect, scale } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await scale(cluster, { kind: "Deployment", labelSelector: "tier=worker" }, 0, { wait: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"deploy/web"`, selections or objects.
 * @param replicas The wanted count.
 * @param options A precondition, waiting, a dry run and the like.
 * @returns A result for each object.
 * @throws {InputError} If the count is wrong or a kind cannot be scaled, before any write.
 * @throws {ReportError} If any object failed or the time ran out. It carries the report.
 */
export async function scale<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  replicas: number,
  options: ScaleOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  check("replicas", replicas ?? null, COUNT);
  using run = new Run(cluster, "scale", options);
  const tasks = await planTargets(run, targets, SCALABLE);
  await run.handle(tasks, (task) => scaleOne(run, task, replicas));
  if (options.wait) {
    const reporting = tasks.filter(({ object, scope }) =>
      object && !lacksStatusForGood(object, scope.resource)
    );
    const { quoteLogs = true } = options;
    await run.wait(reporting, (object) => judgeScaled(object, replicas), { quoteLogs });
  }
  return run.finish();
}

async function scaleOne(run: Run<ScaleOptions>, task: Task, replicas: number): Promise<Outcome> {
  const { currentReplicas, dryRun } = run.options;
  const change = await editObject(run, task, async (live) => {
    const count = await countReplicas(run, task, live);
    if (count === replicas) return undefined;
    if (currentReplicas !== undefined && count !== currentReplicas) {
      throw new KeelsonError(
        `Cannot scale ${formatRef(task.ref)}: expected ${currentReplicas} replicas, ` +
          `found ${count ?? "none set"}`,
      );
    }
    return isJob(live)
      ? { body: { spec: { parallelism: replicas } } }
      : { body: { spec: { replicas } }, subresource: "scale" };
  });
  const { before, after } = change;
  if (!before || !after || groupKindOf(after) !== "Scale.autoscaling") return change;
  // The server answered with a Scale, and a result is about the object itself.
  const spec = { ...before.spec, replicas: countOf(after.spec?.replicas) };
  const { generation } = before.metadata;
  if (dryRun) return { ...change, after: { ...before, spec } };
  try {
    return { ...change, after: await readExisting(run.cluster, task.scope, run.options) };
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    // The write stands. With the next generation, a wait does not believe the old status.
    const metadata = { ...before.metadata, ...after.metadata, generation: (generation ?? 0) + 1 };
    const warnings = [...change.warnings ?? [], `Cannot read it back: ${error.message}`];
    return { before, after: { ...before, metadata, spec }, warnings };
  }
}

async function countReplicas(
  { cluster, options: { signal, onEvent } }: Run,
  { scope }: Task,
  live: KubeObject,
): Promise<number | undefined> {
  if (isJob(live)) return live.spec.parallelism;
  if (["", "apps"].includes(groupOf(live.apiVersion))) return live.spec.replicas;
  // A custom kind may keep its count anywhere, and answers with a 500 while it has none.
  try {
    const request: GuardedRequest = { signal, onEvent, handles: [500] };
    const { body } = await cluster.request(objectPath(scope, "scale"), request);
    return countOf(body.spec?.replicas);
  } catch (error) {
    if (hasStatus(error, 500) && error.message.includes("spec replicas field")) return undefined;
    throw error;
  }
}

export function judgeScaled(object: KubeObject, replicas: number): Readiness {
  const verdict = readiness(object);
  if (isJob(object)) return verdict.state === "progressing" ? judgeParallelism(object) : verdict;
  if (verdict.state !== "ready" || !isJudgedByConvention(object)) return verdict;
  if (groupKindOf(object) === "ReplicationController") return judgeReplicaSet(object);
  // Without observedGeneration, a Ready condition may date from before the change.
  const count = countOf(object.status?.replicas, replicas);
  return count === replicas ? verdict : progressing(`${count} of ${replicas} replicas`);
}

/** A Job has been scaled once it runs as many pods as it has work for, long before it completes. */
function judgeParallelism({ spec, status }: KubeObject): Readiness {
  const active = countOf(status?.active);
  const succeeded = countOf(status?.succeeded);
  // With no count of completions, no pod is started after the first success.
  const unbounded = succeeded > 0 ? active : Infinity;
  const work = spec.completions === undefined ? unbounded : spec.completions - succeeded;
  const wanted = spec.suspend ? 0 : Math.min(spec.parallelism, work);
  return (active === wanted ? ready : progressing)(`${active} of ${wanted} pods active`);
}
