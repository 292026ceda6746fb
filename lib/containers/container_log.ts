import type { Cluster } from "../cluster/cluster.ts";
import { keyOf, observe } from "../cluster/observe.ts";
import { objectPath, refOfScope } from "../cluster/resource.ts";
import type { Duration } from "../core/duration.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { failed, progressing, type Readiness, ready } from "../wait/verdict.ts";
import { type ContainerRun, latestRun } from "./container_run.ts";
import type { LogSource } from "./log_sources.ts";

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
    const items = [{ scope, written: pod }];
    const [outcome] = await waitAll(this.cluster, items, {
      for: judge,
      stuckTimeout,
      signal,
      onEvent,
    });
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
