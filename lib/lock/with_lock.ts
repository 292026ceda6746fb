import type { Cluster } from "../cluster/cluster.ts";
import { Deadline, graceAfter, throwIfAborted, untilAborted } from "../core/deadline.ts";
import { type Duration, toMilliseconds } from "../core/duration.ts";
import { InputError } from "../core/errors.ts";
import { isDnsLabel, isDnsSubdomain } from "../core/names.ts";
import { type CallOptions, checkCallOptions, WRITE_TIMEOUT } from "../core/options.ts";
import { acquire } from "./acquire.ts";
import type { LockLostError } from "./errors.ts";
import { Lease, timingOf } from "./lease.ts";
import { LockedCluster } from "./locked_cluster.ts";
import { release, Renewal, takenAway, warnUnreleased } from "./renewal.ts";

/** Options of {@link withLock}. */
export interface WithLockOptions extends CallOptions {
  /**
   * The namespace of the Lease. It does not change where the work's own calls go.
   * @default the connection's namespace
   */
  namespace?: string;
  /**
   * Wait for a lock that is held, in place of skipping the work.
   * @default false
   */
  wait?: boolean;
  /**
   * Bounds the time spent getting the lock. The connection's `timeout` bounds the work too.
   * @default "5m"
   */
  timeout?: Duration;
  /**
   * How long others wait before they take over from this run if it falls silent, in whole seconds.
   * Raise it for work that blocks the event loop for more than half of this.
   * @default "15s"
   */
  leaseDuration?: Duration;
}

/** What the work under a lock receives. */
export interface HeldLock {
  /** The connection to use. It refuses writes once the lock is lost or the work has returned. */
  cluster: Cluster;
  /** Fires when the lock is lost, or the connection or the call is stopped. */
  signal: AbortSignal;
}

/** What the work returned or, if it was skipped, the identity of the run that held the lock. */
export type LockResult<T> = { acquired: true; value: T } | { acquired: false; holder: string };

/**
 * Runs `work` while no other run holds the same lock, on any machine. The lock is a Lease, which
 * is renewed during the work, released after it, and taken over from a run that has died.
 *
 * @example Skip this run if the last one is still going
 * ```ts ignore
 * import { apply, connect, loadManifests, withLock } from "@keelson/keelson";
 *
 * const objects = await loadManifests("deploy/");
 * await using cluster = await connect({ timeout: "10m", handleSignals: true });
 * const run = await withLock(cluster, "deploy", ({ cluster }) => apply(cluster, objects));
 * console.log(run.acquired ? `changed: ${run.value.changed}` : `held by ${run.holder}`);
 * ```
 *
 * @param cluster The connection. It needs `get`, `create` and `update` on leases.
 * @param name The name of the Lease.
 * @param work What to do, through the `cluster` that it is given. Whatever it throws is rethrown.
 * @param options Whether and how long to wait, and the Lease's namespace and duration.
 * @returns The work's value, or who holds the lock.
 * @throws {LockLostError} If the lock was lost, even though the work returned.
 * @throws {TimeoutError} If the time ran out before the lock was had.
 */
export async function withLock<T>(
  cluster: Cluster,
  name: string,
  work: (lock: HeldLock) => T | Promise<T>,
  options: WithLockOptions = {},
): Promise<LockResult<T>> {
  const lease = leaseFor(cluster, name, options);
  if (typeof work !== "function") {
    throw new InputError(`Cannot use ${lease.title}: expected a function to run under it`);
  }
  const { wait = false, timeout = WRITE_TIMEOUT, onEvent } = options;
  using stop = new Deadline(Infinity, options.signal, cluster.signal);
  try {
    using getting = new Deadline(timeout, stop.signal);
    const holder = await acquire(lease, wait, { signal: getting.signal, onEvent });
    if (holder !== undefined) return { acquired: false, holder };
  } catch (error) {
    if (lease.inDoubt) await release(lease, onEvent);
    throw error;
  }

  using renewal = new Renewal(lease, onEvent);
  const locked = new LockedCluster(cluster, renewal, stop.signal);
  // Work that ignores the stop cannot keep the lock for ever.
  using grace = graceAfter(stop.signal, () => lease.timing.durationMs);
  let value: T;
  let lost: LockLostError | undefined;
  try {
    throwIfAborted(stop.signal);
    renewal.check();
    const running = Promise.try(work, { cluster: locked, signal: locked.signal });
    value = await untilAborted(running as Promise<T>, grace.signal);
    renewal.check();
  } finally {
    const stillRunning = grace.signal.aborted && "the work did not stop when told to";
    const obstacle = await locked.close() ? stillRunning : "a write is still unanswered";
    renewal[Symbol.dispose]();
    if (obstacle) warnUnreleased(lease, obstacle, onEvent);
    else if (lease.isOurs) lost = await release(lease, onEvent);
    else lost = takenAway(lease);
  }
  if (lost) throw lost;
  return { acquired: true, value };
}

export function checkLockName(name: string): void {
  if (typeof name === "string" && isDnsSubdomain(name)) return;
  throw new InputError(
    `Cannot use "${name}" as a lock's name: expected lower-case letters, digits, - and dots, with a letter or digit at each end`,
  );
}

const LONGEST_LEASE_MS = 86_400_000;

function leaseFor(cluster: Cluster, name: string, options: WithLockOptions): Lease {
  checkCallOptions(options, ["timeout", "leaseDuration"], ["wait"]);
  checkLockName(name);
  const { namespace = cluster.namespace, leaseDuration = "15s" } = options;
  if (!isDnsLabel(namespace)) {
    throw new InputError(`Cannot keep a lock in "${namespace}": that is not a namespace's name`);
  }
  const ms = toMilliseconds(leaseDuration, "leaseDuration");
  if (ms === 0 || ms % 1000 !== 0 || ms > LONGEST_LEASE_MS) {
    throw new InputError(
      `Cannot use leaseDuration "${leaseDuration}": expected whole seconds, from 1s to 24h`,
    );
  }
  return new Lease(cluster, namespace, name, timingOf(ms));
}
