import { clock } from "../core/clock.ts";
import { sleep } from "../core/deadline.ts";
import { hasStatus } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import type { ObjectRef } from "../core/ref.ts";
import { backoffMs, type RetryRule } from "../core/retry.ts";
import { type Gke, isListOf, isOperation } from "./connection.ts";
import { TRANSIENT } from "./failures.ts";
import { checkPoolName, type NodePoolReadOptions, Session } from "./session.ts";
import type { NodePool } from "./types.ts";

const IN_FLUX = ["PROVISIONING", "RECONCILING", "STOPPING"];

// An outage must not make us walk away from work that goes on without us.
const PATIENT: RetryRule = { ...TRANSIENT, attempts: Infinity };

/** Why a finished operation failed, if it did. */
export function failureOf({ error, statusMessage }: Fields): string | undefined {
  if (!error?.code && !error?.message && !statusMessage) return undefined;
  return String(error?.message || statusMessage || `code ${error.code}`).replace(/\.$/, "");
}

/** The requests of a call about one pool. It waits for the pool and for operations, and tells of it. */
export class Waiter extends Session {
  readonly ref: ObjectRef;
  #mayList = true;
  #reason?: string;

  constructor(gke: Gke, name: string, options: NodePoolReadOptions) {
    checkPoolName(name);
    super(gke, options);
    this.ref = { apiVersion: "container.googleapis.com/v1", kind: "NodePool", name };
  }

  /** The pool once nothing is at work on it. This is how a run takes over from a killed one. */
  async settledPool(): Promise<NodePool | undefined> {
    for (const operation of await this.#unfinished()) await this.outlast(operation);
    let pool = await this.getPool(this.ref.name);
    for (let polls = 1; IN_FLUX.includes(pool?.status ?? ""); polls++) {
      this.#announce(`the pool is ${pool?.status}`);
      await this.#pause(polls);
      pool = await this.getPool(this.ref.name, PATIENT);
    }
    this.#finish(pool ? `the pool is ${pool.status}` : "the pool is gone");
    return pool;
  }

  /** Waits for someone else's operation, whose outcome is not ours to judge. */
  async outlast(operation: Fields): Promise<void> {
    try {
      await this.finished(operation);
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      this.#finish(`${operation.name} cannot be read`);
    }
  }

  /** The operation once it is `DONE`, which it also is when it has failed. */
  async finished(operation: Fields, purpose: string = operation.operationType): Promise<Fields> {
    const { name } = operation;
    // The operation's own links may name another host or version.
    const path = `${this.gke.operationsPath}/${name}`;
    const isAnswer = (reply: Fields): boolean => isOperation(reply) && reply.name === name;
    const request = { doing: `read ${name}`, path, isAnswer };
    const subject = purpose ? `${name} (${purpose})` : name;
    for (let polls = 0; operation.status !== "DONE"; polls++) {
      this.#announce(`${subject} has not finished`, progressOf(operation));
      if (polls > 0) await this.#pause(polls);
      operation = await this.read(request, PATIENT);
    }
    this.#finish(`${name} ${failureOf(operation) ? "has failed" : "is done"}`);
    return operation;
  }

  async #unfinished(): Promise<Fields[]> {
    if (!this.#mayList) return [];
    const { operationsPath: path, cluster, location } = this.gke;
    const suffix = `/clusters/${cluster}/nodePools/${this.ref.name}`;
    try {
      const doing = `list the operations in ${location}`;
      const reply = await this.find({ doing, path, isAnswer: isListOf("operations") });
      const operations: Fields[] = (reply?.operations ?? []).filter(isOperation);
      return operations.filter((one) => one.status !== "DONE" && one.targetLink?.endsWith(suffix));
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      // A write will be refused as busy, with the operation's name.
      this.#mayList = false;
      return [];
    }
  }

  /** From 1 s to 10 s. */
  #pause(polls: number): Promise<void> {
    return sleep(backoffMs(polls + 2) * clock.backoffScale, this.signal);
  }

  #announce(what: string, progress?: string): void {
    const reason = progress ? `${what}: ${progress}` : what;
    this.heldUpBy = `${reason}; GKE carries on, and the next run will wait for it`;
    if (reason === this.#reason) return;
    this.#reason = reason;
    this.onEvent({ type: "wait", ref: this.ref, done: false, reason, stuck: false });
  }

  #finish(reason: string): void {
    if (this.#reason === undefined) return;
    this.#reason = this.heldUpBy = undefined;
    this.onEvent({ type: "wait", ref: this.ref, done: true, reason, stuck: false });
  }
}

function progressOf({ detail, progress }: Fields): string | undefined {
  const count = (name: RegExp): string | undefined =>
    progress?.metrics?.find((metric: Fields) => name.test(metric.name))?.intValue;
  const total = count(/^nodes.total$/i);
  return detail || total && `${count(/^nodes.done$/i) ?? 0} of ${total} nodes`;
}
