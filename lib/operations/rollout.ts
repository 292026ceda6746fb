import { KeelsonError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import type { Outcome } from "../run/run.ts";
import { withWarnings } from "./edit.ts";
import type { Kinds } from "./operation.ts";

/** The kinds that replace their pods when their template changes. */
export const ROLLING: Kinds = {
  accepts: (resource) => /^(Deployment|DaemonSet|StatefulSet)\.apps$/.test(groupKindOf(resource)),
  expected: "a Deployment, DaemonSet or StatefulSet",
};

export function refuseIfPaused(verb: string, workload: KubeObject): void {
  if (!workload.spec.paused) return;
  throw new KeelsonError(
    `Cannot ${verb} ${formatRef(refOf(workload))}: it is paused, so resume its rollout first`,
  );
}

/** Warns when the new template will not reach every pod. */
export function withStrategyWarning(change: Outcome): Outcome {
  if ("skipped" in change) return change;
  const { type, rollingUpdate } = change.after?.spec?.updateStrategy ?? {};
  const note = type === "OnDelete"
    ? "Its update strategy is OnDelete, so a pod is replaced only when it is deleted"
    : rollingUpdate?.partition > 0 &&
      `Its partition keeps the first ${rollingUpdate.partition} pods as they are`;
  return note ? withWarnings(change, [note]) : change;
}
