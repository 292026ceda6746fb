import type { Cluster } from "../cluster/cluster.ts";
import { traceKind } from "../cluster/definitions.ts";
import { findKind } from "../cluster/discovery.ts";
import { LONGEST_PAUSE_MS } from "../cluster/observe.ts";
import { isObjectTarget, resolveTarget, type Target, toSelection } from "../cluster/target.ts";
import { sleep } from "../core/deadline.ts";
import { InputError, type Problem, throwIfProblems, TimeoutError } from "../core/errors.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { groupKindOf, groupOf, refOf } from "../core/ref.ts";
import { backoffMs } from "../core/retry.ts";
import type { WaitItem } from "./tracker.ts";

interface ResolveOptions extends CallOptions {
  allNamespaces?: boolean;
  isDeletion: boolean;
  /** Ends the wait for a kind to be installed. */
  installSignal: AbortSignal;
}

/** Finds what serves each target, and throws one error for all that are wrong. */
export async function resolveItems(
  cluster: Cluster,
  targets: readonly Target[],
  options: ResolveOptions,
): Promise<WaitItem[]> {
  const problems = new Map<string, Problem>();
  const kinds = new Map<string, Promise<boolean>>();
  const items = await Promise.all(targets.map(async (target): Promise<WaitItem[]> => {
    try {
      if (options.allNamespaces && toSelection(target).name !== undefined) {
        throw new InputError("Cannot wait for a name in every namespace: give its namespace");
      }
      if (!isObjectTarget(target)) {
        return [{ scope: await resolveTarget(cluster, target, options) }];
      }
      const { apiVersion, kind } = toSelection(target);
      const type = `${apiVersion} ${kind}`;
      if (!kinds.has(type)) kinds.set(type, mayHaveObjects(cluster, target, options));
      if (!await kinds.get(type)) return [];
      const scope = await resolveTarget(cluster, target, options);
      return [{ scope, earlier: target as KubeObject }];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const problem of error.problems) problems.set(problem.message, problem);
      return [];
    }
  }));
  throwIfProblems([...problems.values()]);
  return items.flat();
}

/** An operator may be about to install a manifest's custom kind, or have removed it. */
async function mayHaveObjects(
  cluster: Cluster,
  manifest: Manifest,
  { isDeletion, installSignal, ...options }: ResolveOptions,
): Promise<boolean> {
  const ref = refOf(manifest);
  if (!groupOf(ref.apiVersion).includes(".") || await findKind(cluster, ref, options)) return true;
  if (isDeletion) return !(await traceKind(cluster, groupKindOf(ref), options)).gone;
  // No wait mends a manifest whose kind is served in another version.
  if (await findKind(cluster, { kind: groupKindOf(ref) }, options)) return true;
  const reason = `the cluster does not serve ${groupKindOf(ref)} yet`;
  options.onEvent?.({ type: "wait", ref, done: false, reason, stuck: false });
  try {
    let tries = 0;
    do await sleep(backoffMs(++tries, LONGEST_PAUSE_MS), installSignal); while (
      !await findKind(cluster, ref, { ...options, signal: installSignal })
    );
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
    throw new InputError(
      `The cluster has no kind "${ref.kind}" in ${ref.apiVersion}, and none was installed in time`,
    );
  }
  return true;
}
