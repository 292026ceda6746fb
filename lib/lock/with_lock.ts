import { type Cluster, withListener } from "../cluster/cluster.ts";
import { check } from "../core/check.ts";
import { Deadline, graceAfter, throwIfAborted, untilAborted } from "../core/deadline.ts";
import { DURATION, type Duration, toMilliseconds } from "../core/duration.ts";
import { hasStatus } from "../core/errors.ts";
import {
  CALL_OPTIONS,
  type CallOptions,
  checkOptions,
  type OptionRules,
  WRITE_TIMEOUT,
} from "../core/options.ts";
import { DNS_LABEL, DNS_NAME, FLAG, FUNCTION } from "../core/rules.ts";
import { acquire } from "./acquire.ts";
import type { LockLostError } from "./errors.ts";
import { fenced, unfenced } from "./fence.ts";
import { Lease } from "./lease.ts";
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
   * Create the Lease's namespace if it is missing.
   * @default false
   */
  createNamespace?: boolean;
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

const OPTIONS: OptionRules<WithLockOptions> = {
  ...CALL_OPTIONS,
  namespace: DNS_LABEL,
  createNamespace: FLAG,
  wait: FLAG,
  timeout: DURATION,
  leaseDuration: { ...DURATION, expected: "whole seconds, from 1s to 24h", valid: fitsLease },
};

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
  checkOptions(options, OPTIONS);
  checkLockName(name);
  check("the work", work ?? null, FUNCTION);
  const { wait = false, timeout = WRITE_TIMEOUT, leaseDuration = "15s" } = options;
  const { onEvent } = withListener(cluster, options);
  const namespace = options.namespace ?? cluster.namespace;
  const lease = new Lease(cluster, namespace, name, toMilliseconds(leaseDuration));
  using stop = new Deadline(Infinity, options.signal, cluster.signal);
  try {
    using getting = new Deadline(timeout, stop.signal);
    const call = { signal: getting.signal, onEvent };
    const holder = await acquire(lease, wait, call).catch(async (error) => {
      const lacksNamespace = hasStatus(error, 404) && error.objectName === namespace;
      if (!options.createNamespace || !lacksNamespace) throw error;
      const body = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
      const request = { ...call, method: "POST", body, retry: "repeatable" } as const;
      await cluster.request("/api/v1/namespaces", request)
        .catch((error) => hasStatus(error, 409) || Promise.reject(error));
      return await acquire(lease, wait, call);
    });
    if (holder !== undefined) return { acquired: false, holder };
  } catch (error) {
    if (lease.inDoubt) await unfenced(() => release(lease, onEvent));
    throw error;
  }

  using renewal = new Renewal(lease, onEvent);
  const locked = new LockedCluster(cluster, renewal, stop.signal);
  // Work that ignores the stop cannot keep the lock for ever.
  using grace = graceAfter(stop.signal, () => lease.durationMs + locked.cleanUpMs);
  let value: T;
  let lost: LockLostError | undefined;
  let checkHeld = (): void => renewal.check();
  try {
    throwIfAborted(stop.signal);
    renewal.check();
    const running = Promise.resolve(
      fenced(() => checkHeld(), () => work({ cluster: locked, signal: locked.signal })),
    );
    value = await untilAborted(running as Promise<T>, grace.signal);
    renewal.check();
  } finally {
    const stillRunning = grace.signal.aborted && "the work did not stop when told to";
    const obstacle = await locked.close() ? stillRunning : "a write is still unanswered";
    // A timer that the work leaves behind is free to write, unless the lock was lost or abandoned.
    if (stillRunning) checkHeld = () => throwIfAborted(stop.signal);
    else if (!renewal.signal.aborted) checkHeld = () => {};
    renewal[Symbol.dispose]();
    if (obstacle) warnUnreleased(lease, obstacle, onEvent);
    else if (lease.isOurs) lost = await unfenced(() => release(lease, onEvent));
    else lost = takenAway(lease);
  }
  if (lost) throw lost;
  return { acquired: true, value };
}

export function checkLockName(name: string): void {
  check("the lock's name", name ?? null, DNS_NAME);
}

function fitsLease(duration: Duration): boolean {
  const ms = DURATION.valid?.(duration) ? toMilliseconds(duration) : 0;
  return ms > 0 && ms % 1000 === 0 && ms <= 86_400_000;
}
