import { refOfScope } from "../cluster/resource.ts";
import { clock } from "../core/clock.ts";
import { sleep } from "../core/deadline.ts";
import { ApiError, TimeoutError } from "../core/errors.ts";
import { stringifyJson } from "../core/json.ts";
import type { CallOptions } from "../core/options.ts";
import { retry } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import type { Lease } from "./lease.ts";

type Options = Pick<CallOptions, "signal" | "onEvent">;

/** A holder's record, and since when we have seen it unchanged. */
interface ObservedRecord {
  holder: string;
  state: string;
  since: number;
}

/**
 * Takes the lock and gives `undefined` or, unless told to wait, gives a holder that proved alive.
 * Only a change of the record proves that: its times come from another machine's clock.
 */
export async function acquire(
  lease: Lease,
  wait: boolean,
  options: Options,
): Promise<string | undefined> {
  let seen: ObservedRecord | undefined;
  let lostRace = false;
  const announce = (done: boolean, reason: string): void =>
    options.onEvent?.({ type: "wait", ref: refOfScope(lease.scope), done, reason, stuck: false });
  // Once there is a holder to wait for, only the deadline ends the wait.
  const outage = { matches: (error: unknown) => !!seen && isTransient(error), attempts: Infinity };

  try {
    while (true) {
      await retry(() => lease.read(options), [outage], options);
      const now = observe(lease);
      const changed = seen !== undefined && seen.state !== now.state;
      const rival = lease.isOurs ? "" : now.holder;
      if (!wait && rival && (changed || lostRace)) return rival;
      // A holder that has just released the lock was alive, too.
      if (!wait && seen && changed && lease.record && !lease.isOurs) return seen.holder;

      if (rival) {
        if (wait && rival !== seen?.holder) announce(false, heldBy(rival));
        if (!seen || changed) seen = now;
        if (now.since - seen.since < holderDurationMs(lease)) {
          await sleep(lease.pollMs * (0.5 + Math.random()), options.signal);
          continue;
        }
      }
      // The winner may be our own write, with its reply lost.
      lostRace = !!await lease.take(options);
      if (lostRace) continue;
      if (rival) {
        const message = `Took over ${lease.title} from ${
          JSON.stringify(rival)
        }, which stopped renewing it`;
        options.onEvent?.({ type: "warning", message });
      }
      if (wait && seen) announce(true, "acquired");
      return undefined;
    }
  } catch (error) {
    throw explain(error, lease, seen);
  }
}

/** Leaves out the metadata: someone who edits a label is no sign of life from the holder. */
function observe({ holder, record }: Lease): ObservedRecord {
  const state = stringifyJson([record?.metadata.uid ?? "", record?.spec ?? {}]);
  return { holder, state, since: clock.now() };
}

/** The holder's own duration counts, since that is what it trusts. */
function holderDurationMs({ record, durationMs }: Lease): number {
  return (record?.spec?.leaseDurationSeconds ?? 0) * 1000 || durationMs;
}

function heldBy(holder: string): string {
  return `held by ${JSON.stringify(holder)}`;
}

function explain(error: unknown, { title }: Lease, seen: ObservedRecord | undefined): unknown {
  if (error instanceof TimeoutError) {
    const detail = seen ? `, which is ${heldBy(seen.holder)}` : "";
    return new TimeoutError(`${error.message} waiting for ${title}${detail}`);
  }
  if (!(error instanceof ApiError)) return error;
  const advice = error.objectName && error.status === 404
    ? "; create the namespace first, or use the option createNamespace"
    : "";
  return new ApiError(`Cannot take ${title}: ${error.message}${advice}`, error);
}
