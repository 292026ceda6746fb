import { Buffer, isUtf8 } from "node:buffer";
import { type Cluster, withListener } from "../cluster/cluster.ts";
import { provesAbsence } from "../cluster/read.ts";
import type { Selection, Target } from "../cluster/target.ts";
import { check } from "../core/check.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { Deadline } from "../core/deadline.ts";
import { DURATION, type Duration, toMilliseconds } from "../core/duration.ts";
import { FailedError, hasStatus, InputError, messageOf } from "../core/errors.ts";
import { splitLines } from "../core/lines.ts";
import type { KubeObject } from "../core/object.ts";
import {
  type CallOptions,
  checkOptions,
  type OptionRules,
  READ_OPTIONS,
  TIMEOUT,
} from "../core/options.ts";
import { containerNames, defaultContainer } from "../core/pods.ts";
import { formatRef } from "../core/ref.ts";
import { anyOf, COUNT, FLAG, instance, TEXT } from "../core/rules.ts";
import { findPods } from "../run/pods.ts";
import { ContainerLog, type LogQuery, type LogSource, orLastWords } from "./container_log.ts";
import { toSinceTime } from "./log_cursor.ts";
import { LogFollower } from "./log_follower.ts";

/** One line that a container wrote. */
export interface LogLine {
  /** The pod's name. */
  pod: string;
  /** The pod's namespace, with `allNamespaces`. */
  namespace?: string;
  /** The container's name. */
  container: string;
  /** The line, without its ending. */
  text: string;
  /** The same as it was written, only if that is not UTF-8. It is not enumerable. */
  bytes?: Uint8Array;
}

/** Options of {@link readLogs} and {@link followLogs}. */
export interface LogOptions extends CallOptions {
  /**
   * The container to read. Pods that lack it are passed over.
   * @default the one that `kubectl.kubernetes.io/default-container` names, or else the first
   */
  container?: string;
  /**
   * Read every container, init containers included.
   * @default false
   */
  allContainers?: boolean;
  /**
   * Looks for the pods that a selector matches in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
  /**
   * Only this many of each container's latest lines.
   * @default all
   */
  tail?: number;
  /**
   * Only lines newer than this age or time.
   * @default all
   */
  since?: Duration | Date;
  /**
   * Read the run before the container's last restart.
   * @default false
   */
  previous?: boolean;
  /**
   * Start each line with the time at which it was written.
   * @default false
   */
  timestamps?: boolean;
  /**
   * Ends the call with a `TimeoutError`.
   * @default "5m" for `readLogs`, and no limit for `followLogs`
   */
  timeout?: Duration;
  /**
   * When following, give up on a pending pod that has been stuck this long, as on a missing image.
   * @default no limit
   */
  stuckTimeout?: Duration;
}

const OPTIONS: OptionRules<LogOptions> = {
  ...READ_OPTIONS,
  container: TEXT,
  allContainers: FLAG,
  allNamespaces: FLAG,
  tail: COUNT,
  since: anyOf(DURATION, { ...instance("a Date"), valid: (date) => !Number.isNaN(date.getTime()) }),
  previous: FLAG,
  timestamps: FLAG,
  stuckTimeout: TIMEOUT,
};

type Call = LogOptions & { signal: AbortSignal };

const LOGS_AT_ONCE = 8;

/**
 * Reads the logs of a pod, of every pod of a workload, or of the pods that a selector matches.
 * A CronJob stands for its newest run. Among several containers, one that has no log yet is a
 * `warning` event and not an error. For a log that is gone, the termination message is given.
 *
 * @example Look for errors in the last hour
 * ```ts ignore
 * import assert from "node:assert/strict";
 * import { connect, readLogs } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const lines = await readLogs(cluster, "deploy/web", { since: "1h" });
 * assert.deepEqual(lines.filter(({ text }) => text.includes("ERROR")), []);
 * ```
 *
 * @param cluster The connection.
 * @param target A pod's name, a name such as `"job/migrate"`, an object or a selection, of pods
 * unless it has a kind.
 * @param options Which containers and which lines.
 * @returns The lines, container by container, oldest pod first.
 * @throws {InputError} If the target selects no pods by its nature, or no pod has the container.
 * @throws {ApiError} If the target is missing, or a log is refused.
 */
export async function readLogs(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options: LogOptions = {},
): Promise<LogLine[]> {
  const query = toQuery(options);
  using deadline = new Deadline(options.timeout ?? "5m", options.signal, cluster.signal);
  const call = { ...withListener(cluster, options), signal: deadline.signal };
  const sources = await findSources(cluster, target, call);
  const read = (source: LogSource): Promise<LogLine[]> => {
    const log = new ContainerLog(cluster, source, call);
    const lines = orLastWords(splitLines(log.stream(query)), log, query);
    return Array.fromAsync(lines, (line) => toLogLine(source, line, call))
      .catch((error) => passOver(error, sources, call) ?? []);
  };
  return (await mapConcurrently(sources, LOGS_AT_ONCE, read)).flat();
}

/**
 * Like {@link readLogs}, but yields lines as they are written, until the containers end for good or
 * the loop is left. It follows the pods that exist when it starts, and waits for those that are
 * pending. After a dropped connection or a restart it goes on from the next line, and if the node no
 * longer has that line, a `warning` event says so.
 *
 * @example Follow a server until it listens
 * ```ts ignore
 * import { connect, followLogs } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * for await (const { text } of followLogs(cluster, "deploy/web", { timeout: "2m" })) {
 *   if (text.includes("listening")) break;
 * }
 * ```
 *
 * @param cluster The connection.
 * @param target A pod's name, a name such as `"job/migrate"`, an object or a selection, of pods
 * unless it has a kind.
 * @param options Which containers and which lines, and when to stop.
 * @returns The lines of all containers, in order of arrival.
 * @throws {CancelledError} When the signal fires.
 */
export async function* followLogs(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options: LogOptions = {},
): AsyncGenerator<LogLine, void> {
  const query = toQuery(options);
  using deadline = new Deadline(options.timeout ?? Infinity, options.signal, cluster.signal);
  const call = { ...withListener(cluster, options), signal: deadline.signal };
  const sources = await findSources(cluster, target, call);
  const { readable, writable } = new TransformStream<LogLine, LogLine>();
  const merged = writable.getWriter();
  const follow = async (source: LogSource): Promise<void> => {
    const log = new ContainerLog(cluster, source, call);
    const lines = query.previous
      ? splitLines(log.stream(query))
      : new LogFollower(log, query).lines();
    for await (const line of orLastWords(lines, log, query)) {
      await merged.write(toLogLine(source, line, call));
    }
  };
  Promise.all(sources.map((one) => follow(one).catch((error) => passOver(error, sources, call))))
    .then(() => merged.close())
    .catch((error) => merged.abort(error));
  yield* readable;
}

function toQuery(options: LogOptions): LogQuery {
  checkOptions(options, OPTIONS);
  const { container, allContainers, tail, since, previous, timestamps } = options;
  if (container !== undefined && allContainers) {
    throw new InputError("Ask for either one container or all containers, not both");
  }
  const query = { tailLines: tail, previous, timestamps };
  if (since === undefined) return query;
  if (!(since instanceof Date)) {
    const sinceSeconds = Math.ceil(toMilliseconds(since, "since") / 1000) || 1;
    check("since, in seconds", sinceSeconds, COUNT);
    return { ...query, sinceSeconds };
  }
  return { ...query, sinceTime: toSinceTime(since) };
}

function toLogLine({ scope, container }: LogSource, line: string, call: Call): LogLine {
  const { name: pod, namespace } = scope;
  const bytes = Buffer.from(line.replace(/\r?\n$/, ""), "latin1");
  const decoded = { pod, ...call.allNamespaces && { namespace }, container, text: String(bytes) };
  return isUtf8(bytes) ? decoded : Object.defineProperty(decoded, "bytes", { value: bytes });
}

/** A pod that has gone or has not started must not cost the caller the logs of the others. */
function passOver(error: unknown, sources: LogSource[], { onEvent }: Call): undefined {
  const hasNoLog = hasStatus(error, 400) || provesAbsence(error) || error instanceof FailedError;
  if (!hasNoLog || sources.length === 1) throw error;
  onEvent?.({ type: "warning", message: messageOf(error) });
}

/** The containers that a target and the options stand for, oldest pod first. */
async function findSources(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options: LogOptions,
): Promise<LogSource[]> {
  const warn = (message: string): void => options.onEvent?.({ type: "warning", message });
  const pods = await findPods(cluster, target, "read the logs of", options, warn);
  const sources = pods.flatMap(({ scope, pod }) =>
    chooseContainers(pod, options).map((container) => ({ scope, pod, container }))
  );
  const pod = pods[0]?.pod;
  if (!pod) warn("Found no pod, and so no logs");
  if (!pod || sources.length > 0) return sources;
  throw new InputError(
    `${formatRef(pod)} has no container "${options.container}": ` +
      `expected ${containerNames(pod).join(" or ")}`,
  );
}

function chooseContainers(pod: KubeObject, { container, allContainers }: LogOptions): string[] {
  if (!allContainers && container === undefined) return [defaultContainer(pod)];
  return containerNames(pod).filter((name) => allContainers || name === container);
}
