import { check } from "../core/check.ts";
import { FailedError, hasStatus, InputError, throwIfProblems } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { COUNT, FLAG } from "../core/rules.ts";
import type { Gke } from "./connection.ts";
import { evidentProblems, readDesired } from "./desired.ts";
import { fixesSize, planNewPool, planSize, planSteps } from "./plan_node_pool.ts";
import { type NodePoolWriteOptions, POOL_WRITE_OPTIONS, PoolWrite } from "./pool_write.ts";
import { lostTaints, vanishedWarnings } from "./server_owned.ts";
import { noSuchPool } from "./session.ts";
import type {
  DesiredNodePool,
  NodePool,
  NodePoolPlan,
  NodePoolResult,
  NodePoolStep,
} from "./types.ts";

/** Options for {@link applyNodePool}. */
export interface ApplyNodePoolOptions extends NodePoolWriteOptions {
  /**
   * If a field differs that GKE cannot change, delete the pool with all its nodes and create it again.
   * @default false
   */
  recreate?: boolean;
}

/** Options for {@link resizeNodePool}. */
export interface ResizeNodePoolOptions extends NodePoolWriteOptions {
  /**
   * Resize although autoscaling is on, and may undo it.
   * @default false
   */
  force?: boolean;
}

export const APPLY_OPTIONS: OptionRules<ApplyNodePoolOptions> = {
  ...POOL_WRITE_OPTIONS,
  recreate: FLAG,
};
const RESIZE_OPTIONS: OptionRules<ResizeNodePoolOptions> = { ...POOL_WRITE_OPTIONS, force: FLAG };

/**
 * Creates a GKE node pool or changes the fields in which it differs, and waits until that is done.
 * It first waits for any work on the pool, so a killed run is finished by the next.
 *
 * @example Keep a pool as it should be
 * ```ts ignore
 * import { applyNodePool, connectGke } from "@keelson/keelson";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * const pool = { name: "web", nodeCount: 2, config: { machineType: "e2-standard-4" } };
 * const { steps } = await applyNodePool(gke, pool);
 * for (const step of steps) console.log(step.summary);
 * ```
 *
 * @param gke What `connectGke` returned.
 * @param desired The fields to manage. A pool's own description will do.
 * @param options A dry run, consent to re-creation, a timeout and the like.
 * @returns What was done, with the pool as it then was.
 * @throws {InputError} For a misspelt field, a bad value or a re-creation without consent.
 * @throws {FailedError} If an operation failed, the pool is in error, or a change did not hold.
 * @throws {TimeoutError} Naming the operation, which carries on.
 */
export function applyNodePool(
  gke: Gke,
  desired: DesiredNodePool,
  options: ApplyNodePoolOptions = {},
): Promise<NodePoolResult> {
  return applyPoolLike(gke, desired, undefined, options);
}

/** The same, but a pool that has to be created takes its size and what is left out from `model`. */
export async function applyPoolLike(
  gke: Gke,
  desired: DesiredNodePool,
  model: NodePool | undefined,
  options: ApplyNodePoolOptions,
): Promise<NodePoolResult> {
  checkOptions(options, APPLY_OPTIONS);
  throwIfProblems(evidentProblems(desired));
  using write = new PoolWrite(gke, desired.name, options);

  const plan = async (pool?: NodePool): Promise<NodePoolPlan> => {
    // The pool as it first was vouches for fields that are new to us, so no write undoes that.
    const wanted = readDesired(desired, write.original, model);
    if (!pool && model) return planNewPool(wanted, model, await write.targetSizes(model));
    const isSized = pool && fixesSize(wanted, pool);
    const plan = planSteps(pool, wanted, isSized ? await write.targetSizes(pool) : undefined);
    const [first] = plan.steps;
    if (first?.call === "recreate" && !options.recreate) {
      if (write.steps.length > 0) throw stillDiffers(write, [first]);
      throw new InputError(
        `Cannot change NodePool ${desired.name} in place. Move its pods to a new pool with replaceNodePool (keelson nodepool replace), or use the option recreate (--recreate), which destroys every node first: ${first.summary}`,
      );
    }
    if (!pool && options.dryRun) await write.checkCluster();
    return pool && !isSized && first?.call === "recreate"
      ? planSteps(pool, wanted, await sizesToKeep(write, pool))
      : plan;
  };

  return await write.report(async () => {
    const left = await write.converge(plan);
    await restoreTaints(write);
    const { original, pool } = write;
    if (original && pool && write.steps.every(({ call }) => call !== "recreate")) {
      for (const warning of vanishedWarnings(original, pool)) write.warnings.add(warning);
    }
    checkHealth(write);
    if (left.length > 0) throw stillDiffers(write, left);
  });
}

/**
 * Sets the number of nodes in each zone of a GKE node pool, and waits until that is done.
 *
 * @example Stop paying for a pool
 * ```ts ignore
 * import { connectGke, resizeNodePool } from "@keelson/keelson";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * const { changed } = await resizeNodePool(gke, "batch", 0);
 * ```
 *
 * @param gke What `connectGke` returned.
 * @param name The pool's name.
 * @param nodeCount Nodes per zone.
 * @param options A dry run, a timeout and the like.
 * @returns What was done.
 * @throws {InputError} If the pool is autoscaled, unless `force` is given.
 * @throws {ApiError} With status 404 if there is no such pool.
 * @throws {FailedError} If the operation failed or the pool is in error.
 */
export async function resizeNodePool(
  gke: Gke,
  name: string,
  nodeCount: number,
  options: ResizeNodePoolOptions = {},
): Promise<NodePoolResult> {
  checkOptions(options, RESIZE_OPTIONS);
  check("nodeCount", nodeCount ?? null, COUNT);
  using write = new PoolWrite(gke, name, options);
  const plan = async (pool?: NodePool): Promise<NodePoolPlan> => {
    if (!pool) throw noSuchPool(gke, name);
    if (pool.autoscaling?.enabled && !options.force) {
      throw new InputError(
        `Cannot resize NodePool ${name}: its autoscaler may undo that; change its limits, or use the option force (--force)`,
      );
    }
    return { steps: planSize(await write.targetSizes(pool), nodeCount), warnings: [] };
  };
  return await write.report(async () => {
    const left = await write.converge(plan);
    checkHealth(write);
    if (left.length === 0) return;
    if (!write.pool?.autoscaling?.enabled) throw stillDiffers(write, left);
    write.warnings.add("The autoscaler has already changed the size again");
  });
}

/**
 * Deletes a GKE node pool with its nodes, and waits until it is gone.
 *
 * @example Delete a pool if it is there
 * ```ts ignore
 * import { connectGke, removeNodePool } from "@keelson/keelson";
 *
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main" });
 * const { changed } = await removeNodePool(gke, "batch");
 * ```
 *
 * @param gke What `connectGke` returned.
 * @param name The pool's name.
 * @param options A dry run, a timeout and the like.
 * @returns What was done: `unchanged` if there was no such pool.
 * @throws {ApiError} With status 404 if there is no such cluster.
 * @throws {FailedError} If the operation failed.
 */
export async function removeNodePool(
  gke: Gke,
  name: string,
  options: NodePoolWriteOptions = {},
): Promise<NodePoolResult> {
  checkOptions(options, POOL_WRITE_OPTIONS);
  using write = new PoolWrite(gke, name, options);
  const summary = "Delete the pool";
  const step: NodePoolStep = { call: "delete", summary, changes: [], replacesNodes: false };
  return await write.report(async () => {
    const left = await write.converge((pool) =>
      Promise.resolve({ steps: pool ? [step] : [], warnings: [] })
    );
    if (left.length > 0) throw stillDiffers(write, left);
    if (write.steps.length === 0) await write.checkCluster();
  });
}

/** An account that only compares pools need not be allowed to read their sizes. */
function sizesToKeep(write: PoolWrite, pool: NodePool): Promise<number[]> {
  return write.targetSizes(pool).catch((error) => {
    if (!write.dryRun || !hasStatus(error, 403)) throw error;
    write.warnings.add(`A real run would stop here: ${error.message}`);
    return [];
  });
}

/** GKE's own taints keep ordinary pods off GPUs and Arm, so a change of taints must not lose them. */
async function restoreTaints(write: PoolWrite): Promise<void> {
  const { gke, original, pool, steps, signal } = write;
  if (!original || !pool || steps.at(-1)?.call === "recreate") return;
  const lost = lostTaints(original, pool);
  if (lost.length === 0) return;
  const desired = { name: pool.name, config: { taints: [...pool.config?.taints ?? [], ...lost] } };
  const restored = await applyNodePool(gke, desired, { signal, timeout: Infinity });
  write.pool = restored.object;
  steps.push(...restored.steps);
}

/** Waiting does not cure these states, but a change may. */
function checkHealth({ pool, steps, warnings, dryRun }: PoolWrite): void {
  if (pool?.status !== "ERROR" && pool?.status !== "RUNNING_WITH_ERROR") return;
  const conditions: Fields[] = pool.conditions ?? [];
  const said = [...conditions.map(({ message }) => message), pool.statusMessage];
  const reasons = new Set(said.filter(Boolean).map((text) => text.replace(/\.$/, "")));
  const state = `in the state ${pool.status}: ${[...reasons].join("; ") || "GKE gives no reason"}`;
  const advice = "fix the cause, or delete the pool";
  if (dryRun && steps.length > 0) warnings.add(`The pool is ${state}`);
  else throw new FailedError(`NodePool ${pool.name} is ${state}; ${advice}`);
}

function stillDiffers({ ref }: PoolWrite, left: readonly NodePoolStep[]): FailedError {
  const steps = left.map((step) => step.summary).join("; ");
  return new FailedError(
    `NodePool ${ref.name} still differs after GKE reported success; check whether something else manages it. Still to do: ${steps}`,
  );
}
