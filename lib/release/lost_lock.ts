import { revertOptionsOf, withRevert } from "../apply/atomic.ts";
import type { SetPlace } from "../apply/input/set_name.ts";
import { journalOf } from "../apply/journal/journal.ts";
import { ApplySet } from "../apply/set/apply_set.ts";
import { underLock } from "../apply/set/set_lock.ts";
import { undo } from "../apply/undo.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { Deadline } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import { ReportError } from "../core/result.ts";
import { retry } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import { LockLostError } from "../lock/errors.ts";
import { detached } from "../run/cluster_view.ts";
import type { ReleaseOptions } from "./options.ts";

/**
 * An outage that fails a release also costs it the lock, without which it may not revert. This takes
 * the lock again and reverts, unless another run has completed meanwhile. It gives the error to throw.
 */
export async function revertAfterLostLock(
  cluster: Cluster,
  place: SetPlace,
  failure: ReportError,
  given: ReleaseOptions,
): Promise<ReportError> {
  const options = revertOptionsOf(given);
  using deadline = new Deadline(options.timeout);
  const call = { ...options, signal: deadline.signal };
  const attempt = (): Promise<ReportError> =>
    underLock(detached(cluster), place, call, async (held) => {
      const set = new ApplySet(held, place, call);
      await set.read();
      if (!set.progress.pending) return failure;
      const [message = ""] = failure.message.split("\n  The revert fell short too");
      const first = new ReportError(message, failure.report, { cause: failure.cause });
      return withRevert(first, await undo(held, journalOf(failure.report), call));
    });
  const causeOf = (error: unknown): unknown => error instanceof ReportError ? error.cause : error;
  const matches = (error: unknown): boolean =>
    isTransient(error) || causeOf(error) instanceof LockLostError;
  return await retry(attempt, [{ matches, attempts: Infinity }], call)
    .catch((error) => error instanceof KeelsonError ? failure : Promise.reject(error));
}
