import { Buffer } from "node:buffer";
import type { Cluster } from "../cluster/cluster.ts";
import { keyOf, observe } from "../cluster/observe.ts";
import { type NamedScope, objectPath, refOfScope } from "../cluster/resource.ts";
import type { Duration } from "../core/duration.ts";
import { ApiError, hasStatus } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { explained } from "../core/status.ts";
import { failed, progressing, type Readiness, ready } from "../wait/verdict.ts";

/** One container of one pod. */
export interface LogSource {
  scope: NamedScope;
  pod: KubeObject;
  container: string;
}

/** Which lines of a log to send, in the API's terms. */
export type LogQuery = {
  tailLines?: number;
  sinceSeconds?: number;
  sinceTime?: string;
  previous?: boolean;
  timestamps?: boolean;
  follow?: boolean;
  limitBytes?: number;
};

export type LogCall = CallOptions & { signal: AbortSignal; stuckTimeout?: Duration };

/** The latest run of a container, as the pod's status tells it. */
export interface ContainerRun {
  /** How many runs came before it. */
  restarts: number;
  /** `last` has exited, and no other run will follow. `never` will not start at all. */
  state: "pending" | "running" | "exited" | "last" | "never";
}

/** The kubelet says this with a 200, and with no line feed. */
export const REMOVED = /^unable to retrieve container logs for \S+$/;

/** What the cluster can tell of one container: its log, and which run it is in. */
export class ContainerLog {
  readonly name: string;
  /** As it was when the pod was found. */
  readonly foundRun: ContainerRun;

  constructor(readonly cluster: Cluster, readonly source: LogSource, readonly call: LogCall) {
    this.name = `${source.container} in ${formatRef(refOfScope(source.scope))}`;
    this.foundRun = latestRun(source.pod, source.container);
  }

  /** One character for each byte, since a log need not be UTF-8. */
  stream(query: LogQuery, signal = this.call.signal): AsyncIterable<string> {
    const { scope, container } = this.source;
    const request = { query: { ...query, container }, signal, onEvent: this.call.onEvent };
    return this.cluster.stream(objectPath(scope, "log"), { ...request, encoding: "latin1" });
  }

  /** Waits until the container has started, and throws if it never will. */
  async firstRun(): Promise<ContainerRun> {
    let run = this.foundRun;
    if (!["pending", "never"].includes(run.state)) return run;
    const { scope, pod, container } = this.source;
    const judge = (live: KubeObject): Readiness => {
      run = latestRun(live, container);
      if (run.state === "never") return failed(`${container} has not started`);
      if (run.state === "pending") return progressing(`${container} has not started`);
      return ready(`${container} has started`);
    };
    const { waitAll } = await import("../wait/wait_all.ts");
    const { signal, onEvent, stuckTimeout } = this.call;
    const waiting = { for: judge, stuckTimeout, signal, onEvent };
    const [outcome] = await waitAll(this.cluster, [{ scope, written: pod }], waiting);
    if (outcome?.error) throw outcome.error;
    return run;
  }

  /**
   * The run that it is in now, once that is not the one which is `done`. None if the pod is gone.
   * A wait would give up on a pod that is being deleted, which may still have much to say.
   */
  async nextRun(done?: ContainerRun): Promise<ContainerRun | undefined> {
    const { scope, pod: found, container } = this.source;
    const { signal, onEvent } = this.call;
    for await (const seen of observe(this.cluster, scope, { signal, onEvent, reached: true })) {
      const pod = seen.type === "listed" ? seen.objects[0] : seen.object;
      if (seen.type === "deleted" || !pod || keyOf(pod) !== keyOf(found)) return undefined;
      const run = latestRun(pod, container);
      if (run.state === "never") return undefined;
      const isDone = run.state === "exited" && run.restarts === done?.restarts;
      if (run.state !== "pending" && !isDone) return run;
    }
  }
}

export function containerStatus({ status }: KubeObject, container: string): Fields | undefined {
  return named(container, [
    ...status?.initContainerStatuses ?? [],
    ...status?.containerStatuses ?? [],
    ...status?.ephemeralContainerStatuses ?? [],
  ]);
}

export function latestRun(pod: KubeObject, container: string): ContainerRun {
  const { status } = pod;
  const { state, lastState, restartCount: restarts = 0 } = containerStatus(pod, container) ?? {};
  const isPodOver = ["Succeeded", "Failed"].includes(status?.phase);
  const exit = state?.terminated ?? lastState?.terminated;
  if (state?.running) return { restarts, state: isPodOver ? "last" : "running" };
  if (!exit) return { restarts, state: isPodOver ? "never" : "pending" };
  const mayRestart = !isPodOver && !pod.metadata.deletionTimestamp &&
    (!state?.terminated || restartsAfter(exit.exitCode, pod, container));
  return { restarts, state: mayRestart ? "exited" : "last" };
}

function restartsAfter(exitCode: number, { spec }: KubeObject, container: string): boolean {
  const init = named(container, spec.initContainers);
  const own = init ?? named(container, spec.containers);
  if (!own) return false;
  const policy = own.restartPolicy ?? spec.restartPolicy;
  // An init container runs until it succeeds, unless its own policy makes it a sidecar.
  const restartsOnSuccess = (init ? init.restartPolicy : policy) === "Always";
  return Boolean(own.restartPolicyRules) ||
    (exitCode === 0 ? restartsOnSuccess : policy !== "Never");
}

function named(name: string, items: Fields[] = []): Fields | undefined {
  return items.find((item) => item.name === name);
}

/** The lines of a log or, if its run has ended and the log is gone, the termination message. */
export async function* orLastWords(
  lines: AsyncIterable<string>,
  { name, source: { pod, container }, call }: ContainerLog,
  { previous, tailLines = Infinity, timestamps }: LogQuery,
): AsyncGenerator<string> {
  const { state, lastState } = containerStatus(pod, container) ?? {};
  const exit = previous ? lastState?.terminated : state?.terminated;
  let isEmpty = true;
  let isGone = false;
  try {
    for await (const line of lines) {
      if (REMOVED.test(line)) isGone = true;
      else yield line;
      isEmpty = false;
    }
  } catch (error) {
    isGone = isEmpty && exit && error instanceof ApiError && !hasStatus(error, 401, 403);
    if (!isGone) throw error;
  }
  if (!isGone) return;
  const ending = exit
    ? `; it exited with code ${exit.exitCode} at ${exit.finishedAt} (${exit.reason})`
    : "";
  const gone = `The log of ${name} is gone${ending}`;
  const message = pod.status?.reason ? explained(gone, pod.status) : gone;
  call.onEvent?.({ type: "warning", message });
  const words = Buffer.from(exit?.message ?? "").toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
  for (const line of words.slice(Math.max(0, words.length - tailLines))) {
    yield timestamps ? `${exit.finishedAt} ${line}` : line;
  }
}
