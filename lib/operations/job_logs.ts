// Kubernetes deletes the pod of a Job that passes its deadline, or that fails under `OnFailure`.
import type { Cluster } from "../cluster/cluster.ts";
import { watch } from "../cluster/watch.ts";
import { followLogs, type LogLine } from "../containers/logs.ts";
import { Deadline, untilAborted } from "../core/deadline.ts";
import type { KubeObject } from "../core/object.ts";
import { POD, podSelectorOf } from "../core/pods.ts";
import { logMasker } from "../wait/log_masker.ts";
import { quoteLog } from "../wait/quote_log.ts";

/** Copies the logs of such a Job as they are written. Its own failures only make the copy short. */
export class LogCopy implements Disposable {
  readonly #life = new Deadline(Infinity);
  readonly #call = { signal: this.#life.signal, onEvent(): void {} };
  readonly #pods = new Map<string, KubeObject>();
  readonly #logs = new Map<string, LogLine[]>();
  readonly #followers: Promise<void>[] = [];

  constructor(readonly cluster: Cluster, job: KubeObject, readonly tail = Infinity) {
    const { activeDeadlineSeconds, template } = job.spec;
    const mayLosePods = activeDeadlineSeconds || template.spec.restartPolicy === "OnFailure";
    if (mayLosePods && tail > 0) this.#watchPods(job).catch(() => {});
  }

  /** For a Job that has failed, whose containers are therefore ending. */
  async lines(): Promise<LogLine[]> {
    using patience = new Deadline("5s");
    await untilAborted(Promise.all(this.#followers), patience.signal).catch(() => {});
    return [...this.#logs.values()].flat();
  }

  /** The end of the copy, masked as a wait would quote it. */
  quote(): Promise<string[]> {
    return quoteLog([...this.#pods.values()].reverse(), {
      maskerOf: (pod) => logMasker(this.cluster, pod, this.#call),
      logOf: ({ metadata }, query) =>
        Promise.resolve(
          this.#logs.get(`${metadata.name}/${query?.container}`)?.slice(-100)
            .map(({ text }) => text).join("\n"),
        ),
    });
  }

  async #watchPods(job: KubeObject): Promise<void> {
    const pods = { ...POD, namespace: job.metadata.namespace, labelSelector: podSelectorOf(job) };
    for await (const { type, object: pod } of watch(this.cluster, pods, this.#call)) {
      this.#pods.set(pod.metadata.name, pod);
      if (type === "added") this.#followers.push(this.#follow(pod).catch(() => {}));
    }
  }

  async #follow(pod: KubeObject): Promise<void> {
    for await (
      const line of followLogs(this.cluster, pod, { ...this.#call, allContainers: true })
    ) {
      const key = `${line.pod}/${line.container}`;
      const log = this.#logs.get(key) ?? [];
      if (log.push(line) > this.tail) log.shift();
      this.#logs.set(key, log);
    }
  }

  [Symbol.dispose](): void {
    this.#life[Symbol.dispose]();
  }
}
