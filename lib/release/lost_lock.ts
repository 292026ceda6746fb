import { revertOptionsOf, withRevert } from "../apply/atomic.ts";
import type { SetPlace } from "../apply/input/set_name.ts";
import { journalOf } from "../apply/journal/journal.ts";
import { ApplySet } from "../apply/set/apply_set.ts";
import { underLock } from "../apply/set/set_lock.ts";
import { undo } from "../apply/undo.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { Deadline } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import { type Report, ReportError } from "../core/result.ts";
import { retry } from "../core/retry.ts";
import { holdSignals } from "../core/signals.ts";
import { isTransient } from "../core/transient.ts";
import { LockLostError } from "../lock/errors.ts";
import { detached } from "../run/cluster_view.ts";
import type { ReleaseOptions } from "./options.ts";

/**
 * An outage that fails a release also costs it the lock, without which it may not revert. This takes
 * the lock again and reverts, if the record is still as this run left it. It gives the error to throw.
 */
export async function revertAfterLostLock(
  cluster: Cluster,
  place: SetPlace,
  failure: ReportError,
  given: ReleaseOptions,
): Promise<ReportError> {
  const journal = journalOf(failure.report);
  const options = revertOptionsOf(given);
  using deadline = new Deadline(options.timeout);
  const call = { ...options, signal: deadline.signal };
  using _signals = holdSignals();
  const attempt = (): Promise<Report | undefined> =>
    underLock(detached(cluster), place, call, async (held) => {
      const set = new ApplySet(held, place, call);
      await set.read();
      const isOurs = set.progress.pending && set.progress.by === journal.set?.runId;
      return isOurs ? await undo(held, journal, call) : undefined;
    });
  const matches = (error: unknown): boolean =>
    isTransient(error) ||
    (error instanceof ReportError ? error.cause : error) instanceof LockLostError;
  const outcome = await retry(attempt, [{ matches, attempts: Infinity }], call).catch((error) => {
    if (!(error instanceof KeelsonError)) throw error;
    return error instanceof ReportError ? error : undefined;
  });
  return outcome ? withRevert(failure, outcome) : failure;
}
