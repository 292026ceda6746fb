import type { Cluster } from "../cluster/cluster.ts";
import { objectPath, refOfScope } from "../cluster/resource.ts";
import { FailedError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import type { WaitItem } from "../wait/tracker.ts";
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
};

export type LogCall = CallOptions & { signal: AbortSignal };

/** What the cluster can tell of one container: its log, and which run it is in. */
export class ContainerLog {
  readonly name: string;
  /** As it was when the pod was found. */
  readonly foundRun: ContainerRun;

  constructor(readonly cluster: Cluster, readonly source: LogSource, readonly call: LogCall) {
    this.name = `${source.container} in ${formatRef(refOfScope(source.scope))}`;
    this.foundRun = latestRun(source.pod, source.container);
  }

  stream(query: LogQuery, signal = this.call.signal): AsyncIterable<string> {
    const { scope, container } = this.source;
    const request = { query: { ...query, container }, signal, onEvent: this.call.onEvent };
    return this.cluster.stream(objectPath(scope, "log"), request);
  }

  /** Waits until the container has started, and throws if it never will. */
  async firstRun(): Promise<ContainerRun> {
    if (!["pending", "never"].includes(this.foundRun.state)) return this.foundRun;
    const { scope, pod } = this.source;
    return await this.#awaitRun({ scope, written: pod }, this.call.onEvent);
  }

  /** The run that it is in now, once that is not the one which is `done`. None if the pod is gone. */
  async nextRun(done?: ContainerRun): Promise<ContainerRun | undefined> {
    const { scope, pod } = this.source;
    try {
      return await this.#awaitRun({ scope, earlier: pod }, undefined, done);
    } catch (error) {
      if (!(error instanceof FailedError)) throw error;
    }
  }

  async #awaitRun(
    item: WaitItem,
    onEvent: CallOptions["onEvent"],
    done?: ContainerRun,
  ): Promise<ContainerRun> {
    const { container } = this.source;
    let run = this.foundRun;
    const judge = (pod: KubeObject): Readiness => {
      run = latestRun(pod, container);
      if (run.state === "never") return failed(`${container} has not started`);
      const isDone = run.state === "exited" && run.restarts === done?.restarts;
      if (run.state === "pending" || isDone) return progressing(`${container} has not started`);
      return ready(`${container} has started`);
    };
    const { waitAll } = await import("../wait/wait_all.ts");
    const options = { for: judge, signal: this.call.signal, onEvent };
    const [outcome] = await waitAll(this.cluster, [item], options);
    if (outcome?.error) throw outcome.error;
    return run;
  }
}
