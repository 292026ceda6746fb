import { check } from "../core/check.ts";
import { abortError, Deadline } from "../core/deadline.ts";
import type { Duration } from "../core/duration.ts";
import {
  ApiError,
  CancelledError,
  FailedError,
  hasStatus,
  messageOf,
  TimeoutError,
} from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { type CallOptions, LISTENER, type OptionRules, SIGNAL, TIMEOUT } from "../core/options.ts";
import type { KeelsonEvent } from "../core/result.ts";
import { retry, type RetryRule } from "../core/retry.ts";
import { type Gke, GkeConnection, type GkeRequest, isListOf, isNamed } from "./connection.ts";
import { GKE_NAME } from "./constraints.ts";
import { THROTTLED, TRANSIENT } from "./failures.ts";
import type { NodePool } from "./types.ts";

/** What every read of node pools takes. */
export interface NodePoolReadOptions extends Pick<CallOptions, "signal" | "onEvent"> {
  /**
   * Bounds the whole call, retries included.
   * @default "2m"
   */
  timeout?: Duration;
}

/** A pool's machines in one zone. */
export interface InstanceGroup {
  targetSize: number;
  /** What the name of each machine, and so of its node, begins with. */
  baseInstanceName?: string;
}

export const READ_OPTIONS: OptionRules<NodePoolReadOptions> = {
  signal: SIGNAL,
  onEvent: LISTENER,
  timeout: TIMEOUT,
};

const GROUP_PATH = /\/(projects\/\w[-\w.:]*\/zones\/[-\w]+)\/instanceGroup(?:Manager)?s\/([-\w]+)$/;

export function checkPoolName(name: unknown): void {
  check("name", name ?? null, GKE_NAME);
}

export function clusterName({ project, location, cluster }: Gke): string {
  return `${project}/${location}/${cluster}`;
}

export function noSuchPool(gke: Gke, name: string): ApiError {
  return notFound(`There is no NodePool ${name} in the cluster ${clusterName(gke)}`);
}

function notFound(message: string): ApiError {
  return new ApiError(message, { status: 404, reason: "NOT_FOUND" });
}

/** The requests of one call, under its deadline. */
export class Session implements Disposable {
  readonly gke: GkeConnection;
  readonly signal: AbortSignal;
  /** What the call is held up by, for the error if it ends now. */
  heldUpBy?: string;
  readonly #deadline: Deadline;
  readonly onEvent: (event: KeelsonEvent) => void;

  constructor(gke: Gke, { timeout = "2m", signal, onEvent }: NodePoolReadOptions) {
    this.gke = GkeConnection.of(gke);
    this.#deadline = new Deadline(timeout, signal, gke.signal);
    this.signal = this.#deadline.signal;
    this.onEvent = onEvent ?? (() => {});
  }

  read(request: GkeRequest, transient: RetryRule = TRANSIENT): Promise<Fields> {
    return retry(() => this.gke.send(request, this.signal), [THROTTLED, transient], this);
  }

  /** Only a 404 means absent: a 403 says nothing of the pool. */
  find(request: GkeRequest, transient?: RetryRule): Promise<Fields | undefined> {
    return this.read(request, transient)
      .catch((error) => hasStatus(error, 404) ? undefined : Promise.reject(error));
  }

  async getPool(name: string, transient?: RetryRule): Promise<NodePool | undefined> {
    const path = `${this.gke.poolsPath}/${name}`;
    const request = { doing: `read NodePool ${name}`, path, isAnswer: isNamed(name) };
    return await this.find(request, transient) as NodePool | undefined;
  }

  async listPools(): Promise<NodePool[]> {
    const doing = `list the node pools of ${this.gke.cluster}`;
    const request = { doing, path: this.gke.poolsPath, isAnswer: isListOf("nodePools") };
    return (await this.read(request)).nodePools ?? [];
  }

  /** In a misspelt cluster every pool looks absent. Only a list tells the two apart. */
  async checkCluster(): Promise<void> {
    await this.listPools().catch((error) => {
      if (!hasStatus(error, 404)) throw error;
      throw notFound(`There is no cluster ${clusterName(this.gke)}`);
    });
  }

  /** The real size in each zone. */
  async targetSizes(pool: NodePool): Promise<number[]> {
    return (await this.instanceGroups(pool)).map(({ targetSize }) => targetSize);
  }

  /** A group that is gone is left out. */
  async instanceGroups({ name, instanceGroupUrls = [] }: NodePool): Promise<InstanceGroup[]> {
    const doing = `read the size of NodePool ${name}`;
    const groups = await Promise.all(instanceGroupUrls.map(async (url) => {
      const [, zone, group] = GROUP_PATH.exec(url) ?? [];
      if (!group) throw new FailedError(`Cannot ${doing}: "${url}" names no instance group`);
      const path = `${zone}/instanceGroupManagers/${group}`;
      return await this.find({ doing, path, api: "compute", isAnswer: isNamed(group) });
    }));
    return groups.flatMap((group) => group ? [{ targetSize: 0, ...group }] : []);
  }

  /** Adds what was under way to a timeout or a cancellation. Other errors say so themselves. */
  explain(error: unknown, subject: string): unknown {
    const isTimeout = error instanceof TimeoutError;
    if (!this.signal.aborted || !(isTimeout || error instanceof CancelledError)) return error;
    const retried = isTimeout && error.cause && messageOf(error.cause);
    const parts = [`${messageOf(abortError(this.signal))} on ${subject}`, this.heldUpBy, retried];
    const message = parts.filter(Boolean).join(": ");
    return new (isTimeout ? TimeoutError : CancelledError)(message, { cause: error.cause });
  }

  [Symbol.dispose](): void {
    this.#deadline[Symbol.dispose]();
  }
}
