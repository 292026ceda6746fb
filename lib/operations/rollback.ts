import type { Cluster } from "../cluster/cluster.ts";
import type { Target } from "../cluster/target.ts";
import { KeelsonError } from "../core/errors.ts";
import { without } from "../core/json.ts";
import { type Fields, type KubeObject, LAST_APPLIED } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { COUNT } from "../core/rules.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { recordAfterRollback } from "../merge/rolled_back.ts";
import type { Outcome, Run, Task } from "../run/run.ts";
import { editObject, withWarnings } from "./edit.ts";
import { refuseLostReferences } from "./lost_references.ts";
import { operate, ROLLOUT_OPTIONS, type RolloutOptions } from "./operation.ts";
import { findRevision, hasTemplate, type Revision } from "./revisions.ts";
import { refuseIfPaused, ROLLING, withStrategyWarning } from "./rollout.ts";

/** Options of {@link rollback}. */
export interface RollbackOptions extends RolloutOptions {
  /**
   * The revision to return to, as `kubectl rollout history` numbers them.
   * @default 0, the one before the present template
   */
  toRevision?: number;
}

const OPTIONS: OptionRules<RollbackOptions> = { ...ROLLOUT_OPTIONS, toRevision: COUNT };

const BOOKKEEPING = [
  LAST_APPLIED,
  "deployment.kubernetes.io/revision",
  "deployment.kubernetes.io/revision-history",
  "deployment.kubernetes.io/desired-replicas",
  "deployment.kubernetes.io/max-replicas",
  "deprecated.deployment.rollback.to",
];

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
    revision ??= await findRevision(run, live, run.options.toRevision ?? 0);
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
  return withWarnings(withStrategyWarning(change), unchecked);
}

/** The patch that brings back a Deployment's earlier annotations, such as the change cause. */
function restore({ metadata }: KubeObject, earlier: Fields): Fields {
  const cleared = Object.fromEntries(Object.keys(metadata.annotations ?? {}).map((k) => [k, null]));
  return without({ ...cleared, ...earlier }, BOOKKEEPING);
}
