import { type Cluster, withListener } from "../cluster/cluster.ts";
import type { Selection, Target } from "../cluster/target.ts";
import { clock } from "../core/clock.ts";
import { Deadline } from "../core/deadline.ts";
import { type Duration, toMilliseconds } from "../core/duration.ts";
import {
  CancelledError,
  ConnectionError,
  FailedError,
  type KeelsonError,
  listLines,
  messageOf,
  TimeoutError,
} from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { KubeObject, Manifest, Untyped } from "../core/object.ts";
import { type CallOptions, checkOptions, type OptionRules, READ_OPTIONS } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { FLAG } from "../core/rules.ts";
import type { ObjectOf, Served } from "../core/typed_target.ts";
import type { Goal } from "./goal.ts";
import { GOAL, READINESS_OPTIONS, type ReadinessOptions } from "./options.ts";
import { Overrides } from "./overrides.ts";
import { resolveItems } from "./resolve_items.ts";
import { LAST_READ_MS, waitAll } from "./wait_all.ts";

/** Options of {@link waitFor}. */
export interface WaitOptions<T = KubeObject> extends CallOptions, ReadinessOptions {
  /**
   * What to wait for.
   * @default "ready"
   */
  for?: Goal<T>;
  /**
   * One limit for all targets. With 0 it looks once.
   * @default "2m"
   */
  timeout?: Duration;
  /**
   * Match a selector, or a bare kind, in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
}

const OPTIONS: OptionRules<WaitOptions> = {
  ...READ_OPTIONS,
  ...READINESS_OPTIONS,
  for: GOAL,
  allNamespaces: FLAG,
};

/** @internal */
type OneTarget =
  | `${string}/${string}`
  | (Selection & { name: string })
  | (Manifest & { metadata: object });
/** @internal */
type ManyTargets = readonly Target[] | (Selection & { name?: never; metadata?: never });
/** @internal */
type PresenceOptions<T> = WaitOptions<T> & { for?: Exclude<Goal<T>, "deleted"> };

/**
 * Waits until objects are deleted: absent, or replaced by others of the same name.
 *
 * @param cluster The connection.
 * @param targets Objects, names or selectors. A selector stands for what it matches at the start.
 * @param options `for: "deleted"`, and how long to wait.
 * @throws {TimeoutError} If the time runs out. It names the finalizers that are left.
 */
export function waitFor(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options: WaitOptions & { for: "deleted" },
): Promise<void>;
/**
 * Waits until several objects are ready, or meet another goal. A selector must match at least one.
 *
 * @typeParam T The shape of the objects.
 * @param cluster The connection.
 * @param targets A selector, or a list of any targets.
 * @param options The goal, and one time limit for all.
 * @returns The states that met the goal, in the order of the targets. Secret values are real.
 * @throws {FailedError} As soon as one of them cannot meet the goal.
 */
export function waitFor<T = KubeObject, Given extends ManyTargets = ManyTargets>(
  cluster: Cluster,
  targets: Given,
  options?: PresenceOptions<ObjectOf<Given, Served<T>>>,
): Promise<ObjectOf<Given, Served<NoInfer<T>>>[]>;
/**
 * Waits until one object is ready, or meets another goal.
 *
 * Given a name, it waits for the object to appear. Given an object from the cluster, it waits for
 * that one, and fails if it is deleted or replaced. It sits out outages until its time is up.
 *
 * @example Wait for a rollout, then for a condition
 * ```ts ignore
 * import assert from "node:assert/strict";
 * import { connect, waitFor } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const web = await waitFor(cluster, "deploy/web", { timeout: "5m" });
 * assert.equal(web.status.availableReplicas, web.spec.replicas);
 * await waitFor(cluster, "certificate/shop-tls", { for: { condition: "Ready" } });
 * ```
 *
 * @typeParam T The shape of the object.
 * @param cluster The connection.
 * @param target An object, `{ kind, name }` or text such as `"deploy/web"`.
 * @param options The goal, and how long to wait.
 * @returns The state that met the goal. Secret values are real.
 * @throws {TimeoutError} If the time runs out. It says what is unmet, and what pods and events show.
 * @throws {FailedError} If the goal cannot be met unless someone acts.
 * @throws {CancelledError} If the signal fires.
 * @throws {InputError} If the kind is unknown, or an option is wrong.
 */
export function waitFor<T = KubeObject, Given extends OneTarget = OneTarget>(
  cluster: Cluster,
  target: Given,
  options?: PresenceOptions<ObjectOf<Given, Served<T>>>,
): Promise<ObjectOf<Given, Served<NoInfer<T>>>>;
/**
 * Waits for targets or a goal that are known only at run time.
 *
 * @typeParam T The shape of the objects.
 * @param cluster The connection.
 * @param targets Any target, or a list of them.
 * @param options The goal, and one time limit for all.
 * @returns One object for a target with a name, nothing for `"deleted"`, and otherwise a list.
 */
export function waitFor<T = KubeObject>(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options?: WaitOptions<Served<T>>,
): Promise<Served<NoInfer<T>> | Served<NoInfer<T>>[] | undefined>;
export async function waitFor(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options: WaitOptions<Untyped> = {},
): Promise<unknown> {
  checkOptions(options, OPTIONS);
  options = withListener(cluster, options);
  const isDeletion = options.for === "deleted";
  const timeoutMs = toMilliseconds(options.timeout ?? "2m");
  const startedAt = clock.now();
  using deadline = new Deadline(timeoutMs, options.signal);
  if (timeoutMs === 0) deadline.abort(new TimeoutError("Timed out after 0ms"));

  const { signal } = deadline;
  // Even a wait that looks only once must learn its kinds first, so that has time of its own.
  using lookup = new Deadline(Math.max(timeoutMs, LAST_READ_MS), options.signal);
  const items = await resolveItems(cluster, toArray(targets), {
    ...options,
    signal: lookup.signal,
    isDeletion,
    installSignal: signal,
  }).catch((error) => {
    if (!(error instanceof TimeoutError)) throw error;
    const noReply = `No reply from the cluster at ${cluster.server}`;
    throw new ConnectionError(error.cause ? messageOf(error.cause) : noReply);
  });
  // A goal that the caller spelt out is not one for an annotation to change.
  const { for: goal = "ready", readyWhen, quoteLogs = true, onEvent } = options;
  const overrides = goal === "ready" ? new Overrides(readyWhen) : undefined;
  const waiting = { ...options, overrides, quoteLogs, signal, startedAt };
  const outcomes = await waitAll(cluster, items, waiting);
  for (const { ref, reason } of outcomes.flatMap(({ guesses }) => guesses ?? [])) {
    onEvent?.({ type: "warning", message: `${formatRef(ref)}: ${reason}` });
  }
  throwIfAny(outcomes.flatMap(({ error }) => error ?? []));
  if (isDeletion) return undefined;
  const objects = outcomes.flatMap(({ objects }) => objects);
  return !Array.isArray(targets) && items[0]?.scope.name !== undefined ? objects[0] : objects;
}

/** One error for all, of the gravest class among them, with the first such error's object. */
function throwIfAny(errors: readonly KeelsonError[]): void {
  const gravest = errors.find((error) => error instanceof FailedError) ??
    errors.find((error) => !(error instanceof TimeoutError)) ?? errors[0];
  if (!gravest) return;
  const messages = [...new Set(errors.map(({ message }) => message))];
  const Class = [FailedError, TimeoutError, CancelledError].find((one) => gravest instanceof one);
  if (!Class || messages.length === 1) throw gravest;
  const { object, cause } = gravest as FailedError;
  const message = listLines(`${messages.length} targets did not reach the goal`, messages);
  throw new Class(message, cause === undefined ? { object } : { object, cause });
}
