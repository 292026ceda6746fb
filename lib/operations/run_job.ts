import { type Cluster, withListener } from "../cluster/cluster.ts";
import { provesAbsence } from "../cluster/read.ts";
import { refOfScope } from "../cluster/resource.ts";
import type { Target } from "../cluster/target.ts";
import { resultOf, sendPatch } from "../cluster/write.ts";
import { type LogLine, readLogs } from "../containers/logs.ts";
import { Deadline } from "../core/deadline.ts";
import { FailedError, KeelsonError } from "../core/errors.ts";
import type { Fields, KubeObject, Manifest } from "../core/object.ts";
import {
  checkOptions,
  type OptionRules,
  TIMEOUT,
  WRITE_OPTIONS,
  WRITE_TIMEOUT,
  type WriteOptions,
} from "../core/options.ts";
import type { KeelsonEvent } from "../core/result.ts";
import { COUNT, FLAG, orNull, TEXT } from "../core/rules.ts";
import type { StuckOptions } from "../wait/options.ts";
import { judgeJob } from "../wait/workload_rules.ts";
import { createJob, type StartedJob } from "./create_job.ts";
import { LogCopy } from "./job_logs.ts";
import { checkMayMark, markActive, refuseOverlap, runsAlone } from "./job_overlap.ts";
import { JobFailedError, type JobResult } from "./job_result.ts";
import { readJobSource } from "./job_source.ts";

/** Options of {@link runJob}. */
export interface RunJobOptions extends WriteOptions, StuckOptions {
  /**
   * The Job's name, for a run that is to happen once: if that Job exists with the same pods, its
   * outcome is returned, so a script that was killed can be run again.
   * @default the manifest's; or its `generateName`, or the CronJob's name, with a random suffix
   */
  name?: string;
  /**
   * Wait until the Job has finished, and read its logs.
   * @default true
   */
  wait?: boolean;
  /**
   * Only this many of each container's last lines. With 0, no log is read.
   * @default all
   */
  tail?: number;
  /**
   * Quote the end of a failing container's log in the error, with Secret values masked.
   * @default true, unless `tail` is 0
   */
  quoteLogs?: boolean;
}

const OPTIONS: OptionRules<RunJobOptions> = {
  ...WRITE_OPTIONS,
  name: orNull(TEXT),
  wait: FLAG,
  stuckTimeout: TIMEOUT,
  tail: COUNT,
  quoteLogs: FLAG,
};

type Call = RunJobOptions & { signal: AbortSignal };

// A finished Job is held until its outcome and logs have been read. Unlike a finalizer, a time to
// live cleans up by itself if we are killed.
const HOLD_SECONDS = 300;

/**
 * Runs a Job, or a CronJob now, and waits for its outcome and logs. It refuses a name that is
 * taken, unless the option `name` gave it. A CronJob that allows no overlap is refused while it is
 * running, and for an account that may not `patch` `cronjobs/status`.
 *
 * @example Take a backup now
 * ```ts ignore
 * import { connect, runJob } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const { logs } = await runJob(cluster, "cronjob/backup", { timeout: "1h" });
 * for (const { text } of logs) console.log(text);
 * ```
 *
 * @param cluster The connection.
 * @param job A Job's manifest, which may have a `generateName`, or `"cronjob/NAME"`. A list of one,
 * as from `loadManifests`, will do.
 * @param options Waiting, how much of the logs, a dry run and the like.
 * @returns The Job, its outcome and its logs.
 * @throws {JobFailedError} If the Job failed. It carries the result, logs included.
 * @throws {TimeoutError} If the time ran out. The Job is left running.
 */
export async function runJob(
  cluster: Cluster,
  job: Target | readonly Target[],
  options: RunJobOptions = {},
): Promise<JobResult> {
  checkOptions(options, OPTIONS);
  options = withListener(cluster, options);
  using deadline = new Deadline(options.timeout ?? WRITE_TIMEOUT, options.signal, cluster.signal);
  const call = { ...options, signal: deadline.signal };
  const { manifest, cronJob } = await readJobSource(cluster, job, call);
  if (runsAlone(cronJob)) await checkMayMark(cluster, cronJob, call);
  const name = runsAlone(cronJob) ? await refuseOverlap(cluster, cronJob, call) : undefined;
  if (name) manifest.metadata!.name = name;
  const waits = (options.wait ?? true) && !options.dryRun;
  const held = waits ? heldJob(manifest, cronJob) : undefined;

  const started = await createJob(cluster, held ?? manifest, call).catch(async (error) => {
    if (name) await refuseOverlap(cluster, cronJob!, call);
    throw error;
  });
  const result: JobResult = {
    ...resultOf(refOfScope(started.scope), started),
    ...options.dryRun && { dryRun: true },
    outcome: "unfinished",
    logs: [],
  };
  try {
    if (runsAlone(cronJob) && !options.dryRun) {
      await markActive(cluster, cronJob, started.after, call);
    }
    options.onEvent?.({ type: "result", result });
    return waits ? await awaitOutcome(cluster, started, result, call) : result;
  } finally {
    if (held) result.warnings.push(...await releaseJob(cluster, started, manifest));
  }
}

async function awaitOutcome(
  cluster: Cluster,
  { scope, after }: StartedJob,
  sofar: JobResult,
  call: Call,
): Promise<JobResult> {
  const { waitAll } = await import("../wait/wait_all.ts");
  using copy = new LogCopy(cluster, after, call.tail);
  const { stuckTimeout, quoteLogs = call.tail !== 0, signal, onEvent } = call;
  const items = [{ scope, written: after }];
  const [waited] = await waitAll(cluster, items, { stuckTimeout, quoteLogs, signal, onEvent });
  const error = waited?.error;
  const object = waited?.objects[0] ?? (error instanceof FailedError && error.object || after);
  if (error && judgeJob(object).state !== "failed") throw error;

  const warnings: string[] = [];
  const read = call.tail === 0 ? [] : await readJobLogs(cluster, object, call, warnings);
  const copied = error ? await copy.lines() : [];
  const logs = copied.length > read.length ? copied : read;
  if (logs === read) sofar.warnings.push(...warnings);
  if (!error) return { ...sofar, object, outcome: "succeeded", logs };
  const result = { ...sofar, action: "failed", object, outcome: "failed", logs, error } as const;
  onEvent?.({ type: "result", result });
  const quoted = quoteLogs && !error.message.includes("\n  The log of") ? await copy.quote() : [];
  throw new JobFailedError([error.message, ...quoted].join("\n  "), result);
}

/** The outcome matters more than the logs, so a failure to read them is only a warning. */
async function readJobLogs(
  cluster: Cluster,
  job: KubeObject,
  { tail, signal }: Call,
  warnings: string[],
): Promise<LogLine[]> {
  const onEvent = (event: KeelsonEvent): void => {
    if (event.type === "warning") warnings.push(event.message);
  };
  try {
    return await readLogs(cluster, job, { allContainers: true, tail, signal, onEvent });
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    warnings.push(`Cannot read its logs: ${error.message}`);
    return [];
  }
}

/** The Job to create in place of one that would be deleted as soon as it ends, if this is one. */
function heldJob(job: Manifest, cronJob?: KubeObject): Manifest | undefined {
  const ttl = job.spec?.ttlSecondsAfterFinished;
  const { successfulJobsHistoryLimit, failedJobsHistoryLimit } = cronJob?.spec ?? {};
  const spec = { ...job.spec, ttlSecondsAfterFinished: HOLD_SECONDS };
  if (successfulJobsHistoryLimit === 0 || failedJobsHistoryLimit === 0) {
    // A CronJob deletes only the Jobs that it controls.
    const owners = job.metadata?.ownerReferences?.map((owner: Fields) => ({
      ...owner,
      controller: false,
    }));
    return { ...job, metadata: { ...job.metadata, ownerReferences: owners }, spec };
  }
  if (Number.isInteger(ttl) && ttl >= 0 && ttl < HOLD_SECONDS) return { ...job, spec };
}

/** Gives the Job the owner and time to live of `wanted`. Returns a warning if it cannot. */
async function releaseJob(
  cluster: Cluster,
  { scope, after }: StartedJob,
  wanted: Manifest,
): Promise<string[]> {
  using patience = new Deadline("5s");
  const body = {
    metadata: { uid: after.metadata.uid, ownerReferences: wanted.metadata?.ownerReferences },
    spec: { ttlSecondsAfterFinished: wanted.spec.ttlSecondsAfterFinished ?? null },
  };
  try {
    await sendPatch(cluster, scope, { type: "merge", body }, { signal: patience.signal });
    return [];
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    // With a time to live of 0, a try whose reply was lost has the Job deleted before the next.
    if (provesAbsence(error)) return [];
    return [`It will be kept for ${HOLD_SECONDS} s after it ends: ${error.message}`];
  }
}
