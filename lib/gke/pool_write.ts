import type { Duration } from "../core/duration.ts";
import { FailedError, hasStatus, KeelsonError, messageOf } from "../core/errors.ts";
import { stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { OptionRules, WriteOptions } from "../core/options.ts";
import { markDryRun } from "../core/report.ts";
import type { Action, Diff } from "../core/result.ts";
import { retry, type RetryRule } from "../core/retry.ts";
import { FLAG, orNull } from "../core/rules.ts";
import { isTransient } from "../core/transient.ts";
import { type Gke, type GkeRequest, isOperation } from "./connection.ts";
import { withoutUnknown } from "./creation.ts";
import { isBusy, THROTTLED, TRANSIENT } from "./failures.ts";
import { type NodePoolReadOptions, READ_OPTIONS } from "./session.ts";
import type { NodePool, NodePoolPlan, NodePoolResult, NodePoolStep } from "./types.ts";
import { failureOf, Waiter } from "./waiter.ts";

/** What every write to a node pool takes. */
export interface NodePoolWriteOptions extends NodePoolReadOptions, Pick<WriteOptions, "dryRun"> {
  /**
   * Bounds the whole call, waiting included. An operation that has begun carries on without it.
   * @default "1h"
   */
  timeout?: Duration;
  /**
   * A write always waits, since each step is planned from the outcome of the last.
   * @default true
   */
  wait?: true;
}

export const POOL_TIMEOUT = "1h";

const WRITE_RULES: readonly RetryRule[] = [
  { matches: isBusy, attempts: Infinity },
  THROTTLED,
  TRANSIENT,
  // Someone else has created, changed or deleted the pool since it was read.
  { matches: (error) => hasStatus(error, 404, 409), attempts: 5 },
];

const ACTIONS: Partial<Record<NodePoolStep["call"], Action>> = {
  create: "created",
  recreate: "replaced",
  delete: "deleted",
};

export const POOL_WRITE_OPTIONS: OptionRules<NodePoolWriteOptions> = {
  ...READ_OPTIONS,
  dryRun: FLAG,
  wait: orNull({
    ...FLAG,
    expected: "true, since a write to a node pool always waits",
    valid: Boolean,
  }),
};

/** One write to one pool: read, plan, take the first step and wait, until no step is left. */
export class PoolWrite extends Waiter {
  /** The latest state seen. */
  pool?: NodePool;
  /** The state before the first step. */
  original?: NodePool;
  /** What has been done or, in a dry run, would be. */
  readonly steps: NodePoolStep[] = [];
  readonly warnings: Set<string> = new Set();
  readonly dryRun: boolean;
  /** A write whose reply was lost. The next plan shows whether it landed. */
  #inDoubt?: NodePoolStep;
  /** The second half of a re-creation that has begun. */
  #replacement?: NodePoolStep;
  /** How to put the pool back, from the moment that it may be gone until it is there again. */
  #unrestored?: string;
  /** What the last write was answered with. Reads have had their own retries. */
  #refusal?: unknown;

  constructor(gke: Gke, name: string, options: NodePoolWriteOptions) {
    super(gke, name, { ...options, timeout: options.timeout ?? POOL_TIMEOUT });
    this.dryRun = options.dryRun ?? false;
  }

  /** Runs `work` between the first event and the last. */
  async report(work: () => Promise<void>): Promise<NodePoolResult> {
    this.onEvent({ type: "plan", refs: [this.ref] });
    try {
      await work();
    } catch (thrown) {
      const error = this.explain(thrown, `NodePool ${this.ref.name}`);
      if (error instanceof KeelsonError) {
        if (this.#unrestored) error.message += `. ${this.#unrestored}`;
        this.onEvent({ type: "result", result: { ...this.#result(), action: "failed", error } });
      }
      throw error;
    }
    const result = this.#result();
    this.onEvent({ type: "result", result });
    return result;
  }

  /** Takes each step that `plan` asks for, once. Resolves to those that it still asks for. */
  async converge(plan: (pool?: NodePool) => Promise<NodePoolPlan>): Promise<NodePoolStep[]> {
    const rules = WRITE_RULES.map((rule) => ({
      ...rule,
      matches: (error: unknown) => error === this.#refusal && rule.matches(error),
    }));
    const advance = async (): Promise<NodePoolStep[] | undefined> => {
      this.pool = await this.settledPool();
      if (this.steps.length === 0 && !this.#inDoubt) this.original = this.pool;
      const { steps, warnings } = await plan(this.pool);
      for (const warning of warnings) this.warnings.add(warning);
      if (this.dryRun) {
        this.steps.push(...steps);
        return [];
      }
      const step = this.#choose(steps);
      if (!step) return steps;
      await this.#take(step);
    };
    while (true) {
      const left = await retry(advance, rules, this);
      if (left) return left;
    }
  }

  #result(): NodePoolResult {
    const { ref, pool, original, steps, warnings } = this;
    const last = steps.at(-1);
    const action = last ? ACTIONS[last.call] ?? "updated" : "unchanged";
    const result: NodePoolResult = { ref, action, changed: !!last, steps, warnings: [...warnings] };
    if (pool) result.object = pool;
    if (action === "created") result.diff = { before: null, after: last?.body?.nodePool };
    else if (action === "deleted") result.diff = { before: original ?? null, after: null };
    else if (last) result.diff = diffOf(steps);
    return markDryRun(result, this.dryRun);
  }

  #choose(steps: readonly NodePoolStep[]): NodePoolStep | undefined {
    const doubted = this.#inDoubt;
    this.#inDoubt = undefined;
    if (doubted && !steps.some((step) => overlap(step, doubted))) this.#note(doubted);
    if (this.#replacement && !this.pool) return this.#replacement;
    // A pool that we have just made as asked gets no second try.
    if (this.steps.some(({ call }) => call.endsWith("create"))) return undefined;
    return steps.find((step) => !this.steps.some((done) => overlap(step, done)));
  }

  get #isRecreating(): boolean {
    return this.steps.at(-1)?.call === "recreate";
  }

  #note(step: NodePoolStep): void {
    if (step === this.#replacement) this.#replacement = undefined;
    if (!this.#isRecreating) this.steps.push(step);
  }

  async #take(step: NodePoolStep): Promise<void> {
    const request = this.#requestFor(step);
    // Planned while the old pool was there to be read, so that it keeps what was left out.
    if (step.call === "recreate") this.#prepareReplacement(step);
    let operation: Fields;
    try {
      operation = await this.#send({ ...request, isAnswer: isOperation });
    } catch (error) {
      if (isTransient(error) && !THROTTLED.matches(error)) this.#inDoubt = step;
      // On a creation, it is the cluster that is missing.
      if (step.call !== "create" || !hasStatus(error, 404)) this.#refusal = error;
      const name = isBusy(error) && /\boperation-[-\w]*\w/.exec(error.message)?.[0];
      if (name) await this.outlast({ name });
      throw error;
    }
    this.heldUpBy = undefined;
    const purpose = this.#isRecreating ? "Create the pool again" : step.summary;
    this.#note(step);
    const failure = failureOf(await this.finished(operation, purpose));
    if (!failure && step.call === "create") this.#unrestored = undefined;
    if (!failure) return;
    const aftermath = step.call === "create" ? `; ${await this.#aftermath()}` : "";
    throw new FailedError(
      `Cannot ${request.doing}: ${operation.name} failed: ${failure}${aftermath}`,
    );
  }

  /** A field that is new to Keelson may be a setting, or one that only GKE may set. */
  async #send(request: GkeRequest): Promise<Fields> {
    try {
      return await this.gke.send(request, this.signal);
    } catch (error) {
      const { nodePool, unknown } = withoutUnknown(request.body?.nodePool);
      if (isBusy(error) || !hasStatus(error, 400) || unknown.length === 0) throw error;
      this.warnings.add(`The new pool goes without ${unknown.join(", ")}. ${messageOf(error)}`);
      return await this.gke.send({ ...request, body: { nodePool } }, this.signal);
    }
  }

  /** After the deletion this run alone knows the new pool, so it is told first. */
  #prepareReplacement(step: NodePoolStep): void {
    this.#replacement = { ...step, call: "create", changes: [] };
    const { name } = this.ref;
    const json = stringifyJson(withoutUnknown(step.body?.nodePool).nodePool);
    const advice =
      `If NodePool ${name} is missing after this run, apply this to create it: ${json}`;
    if (advice !== this.#unrestored) this.onEvent({ type: "warning", message: advice });
    this.#unrestored = advice;
  }

  #requestFor({ call, body }: NodePoolStep): Omit<GkeRequest, "isAnswer"> {
    const { name } = this.ref;
    const path = `${this.gke.poolsPath}/${name}`;
    if (call === "create") {
      const again = this.#isRecreating ? " again after deleting it" : "";
      const doing = `create NodePool ${name}${again}`;
      return { doing, method: "POST", path: this.gke.poolsPath, body };
    }
    if (call === "delete" || call === "recreate") {
      return { doing: `delete NodePool ${name}`, method: "DELETE", path };
    }
    const doing = `${call === "setSize" ? "resize" : "update"} NodePool ${name}`;
    return call === "update"
      ? { doing, method: "PUT", path, body: { ...body, etag: this.pool?.etag } }
      : { doing, method: "POST", path: `${path}:${call}`, body };
  }

  async #aftermath(): Promise<string> {
    try {
      this.pool = await this.getPool(this.ref.name);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      return "the pool may still exist";
    }
    if (!this.pool) return "the pool does not exist";
    return `the pool exists anyway, as ${this.pool.status}, and may hold nodes`;
  }
}

/** Whether two steps set out to do the same. */
function overlap(a: NodePoolStep, b: NodePoolStep): boolean {
  if (a.call !== b.call) return false;
  return a.call !== "update" ||
    a.changes.some(({ field }) => b.changes.some((change) => change.field === field));
}

function diffOf(steps: readonly NodePoolStep[]): Diff {
  const diff = { before: {}, after: {} };
  for (const { field, before, after } of steps.flatMap((step) => step.changes)) {
    put(diff.before, field, before);
    put(diff.after, field, after);
  }
  return diff;
}

function put(root: Fields, path: string, value: unknown): void {
  const names = path.split(".");
  const leaf = names.pop()!;
  const parent = names.reduce((fields, name) => fields[name] ??= {}, root);
  if (value !== undefined) parent[leaf] = value;
}
