import type { Cluster } from "../cluster/cluster.ts";
import { provesAbsence } from "../cluster/read.ts";
import { type NamedScope, objectPath } from "../cluster/resource.ts";
import { type Change, writeRequest } from "../cluster/write.ts";
import { type ApiError, hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { type OptionRules, TIMEOUT, WRITE_OPTIONS, type WriteOptions } from "../core/options.ts";
import { podSpecOf } from "../core/pod_needs.ts";
import { choice, COUNT } from "../core/rules.ts";
import type { StuckOptions } from "../wait/options.ts";
import { rewrite } from "./conflicts.ts";

/** What a step did, or why it left the object alone. */
export type Outcome = Change & { skipped?: string; object?: KubeObject };

/** What deleting an object takes. */
export interface DeleteOptions extends WriteOptions, StuckOptions {
  /**
   * What happens to the objects that it owns: deleted afterwards, deleted first, or kept.
   * @default "Background"
   */
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
  /**
   * How long a pod gets to stop.
   * @default the object's own
   */
  gracePeriodSeconds?: number;
}

export const DELETE_OPTIONS: OptionRules<DeleteOptions> = {
  ...WRITE_OPTIONS,
  propagationPolicy: choice("Background", "Foreground", "Orphan"),
  gracePeriodSeconds: COUNT,
  stuckTimeout: TIMEOUT,
};

export interface Deleting extends DeleteOptions {
  /** By default, let a workload linger until its pods are gone. */
  withPods?: boolean;
}

/** Gives the reason to leave an object alone in the state that it has now. */
type Spare = (live: KubeObject) => string | undefined | Promise<string | undefined>;

/**
 * Deletes exactly `object`, never a later one of the same name, and only a version of it that
 * `spare` has passed.
 */
export function deleteObject(
  cluster: Cluster,
  scope: NamedScope,
  object: KubeObject,
  options: Deleting,
  spare?: Spare,
): Promise<Outcome> {
  const usual = options.withPods && hasPods(object) ? "Foreground" : "Background";
  const { propagationPolicy = usual, gracePeriodSeconds, dryRun, signal, onEvent } = options;
  const write = async (live?: KubeObject, unanswered?: object): Promise<Outcome> => {
    if (!live || live.metadata.uid !== object.metadata.uid) {
      return unanswered ? { before: object } : {};
    }
    const { uid, resourceVersion, deletionTimestamp } = live.metadata;
    if (deletionTimestamp && unanswered) return { before: object };
    if (deletionTimestamp && gracePeriodSeconds === undefined) {
      return { before: live, after: live, warnings: ["It is already being deleted"] };
    }
    const skipped = await spare?.(live);
    if (skipped) return { skipped, object: live };
    // With a body, the server reads no option from the query.
    const body = {
      propagationPolicy,
      gracePeriodSeconds,
      preconditions: spare ? { uid, resourceVersion } : { uid },
      dryRun: dryRun ? ["All"] : undefined,
    };
    const request = { ...writeRequest({ signal, onEvent }, live), query: {}, body };
    try {
      const answer = await cluster.request(objectPath(scope), { ...request, method: "DELETE" });
      return { before: live, warnings: answer.warnings };
    } catch (error) {
      if (!isGone(error)) throw error;
      return error.repeated || unanswered ? { before: live } : {};
    }
  };
  return rewrite(cluster, scope, options, write, [object]);
}

function hasPods(object: KubeObject): boolean {
  const { replicas, currentNumberScheduled, active, succeeded, failed } = object.status ?? {};
  return !!podSpecOf(object) &&
    !!(replicas || currentNumberScheduled || active || succeeded || failed);
}

/** Whether a refused deletion means that the object with the given uid no longer exists. */
export function isGone(error: unknown): error is ApiError {
  return provesAbsence(error) || (hasStatus(error, 409) && /\bUID\b/.test(error.message));
}
