import { followLogs } from "../../containers/logs.ts";
import { Deadline, sleep, untilAborted } from "../../core/deadline.ts";
import { hasStatus, KeelsonError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { formatRef } from "../../core/ref.ts";
import { backoffMs } from "../../core/retry.ts";
import { findPods } from "../../run/pods.ts";
import type { Task } from "../../run/run.ts";
import { logMasker } from "../../wait/log_masker.ts";
import type { ApplyRun } from "../input/options.ts";

const LONGEST_POLL_MS = 2000;
/** Once the wait is over, how long the last lines may take. */
const LAST_LINES_MS = 3000;

/**
 * Sends what these Jobs print as `log` events, until it is disposed of. The values of the Secrets
 * that they use, and of those in `known`, are masked. A log that cannot be read fails nothing.
 */
export function streamLogs(
  { cluster, options: { onEvent } }: ApplyRun,
  jobs: readonly Task[],
  known: readonly Manifest[],
): AsyncDisposable {
  const [looking, reading] = [new Deadline(Infinity), new Deadline(Infinity, cluster.signal)];
  const call = { signal: reading.signal, onEvent(): void {} };
  const followed = new Map<string | undefined, Promise<void>>();
  const withhold = ({ ref }: Task, why: string): void =>
    onEvent?.({ type: "warning", message: `The log of ${formatRef(ref)} is not shown: ${why}` });
  const follow = async (job: Task, pod: KubeObject): Promise<void> => {
    const { mask, withheld } = await logMasker(cluster, pod, { ...call, known });
    if (!mask) return withhold(job, withheld);
    for await (const line of followLogs(cluster, pod, { ...call, allContainers: true })) {
      onEvent?.({ type: "log", ref: job.ref, ...line, text: mask(line.text) });
    }
  };
  const refused = new Set<Task>();
  const passOver = (job: Task) => (error: unknown): void => {
    if (!(error instanceof KeelsonError)) throw error;
    if (hasStatus(error, 403) && !refused.has(job) && refused.add(job)) {
      withhold(job, error.message);
    }
  };
  const look = (): Promise<unknown> =>
    Promise.all(
      jobs.filter((job) => !refused.has(job)).map((job) =>
        findPods(cluster, job.ref, "read the logs of", call).then((pods) => {
          for (const { pod } of pods.filter(({ pod }) => !followed.has(pod.metadata.uid))) {
            const following = follow(job, pod).catch(passOver(job));
            following.catch(() => {});
            followed.set(pod.metadata.uid, following);
          }
        }, passOver(job))
      ),
    );
  const following = (async (): Promise<void> => {
    // The last look begins after the wait, since one that was under way may predate the pod.
    for (let round = 1, isLast = false; !isLast; round++) {
      await sleep(backoffMs(round, LONGEST_POLL_MS), looking.signal).catch(() => {});
      isLast = looking.signal.aborted;
      await look();
    }
    await Promise.all(followed.values());
  })();
  return {
    async [Symbol.asyncDispose](): Promise<void> {
      using _reading = reading;
      using grace = new Deadline(LAST_LINES_MS);
      looking.abort(new KeelsonError("The wait is over"));
      await untilAborted(following, grace.signal).catch((error) =>
        grace.signal.aborted || Promise.reject(error)
      );
      reading.abort(new KeelsonError("The wait is over"));
    },
  };
}
