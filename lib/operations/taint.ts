import type { Cluster } from "../cluster/cluster.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { InputError, KeelsonError, type Problem, throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import { isLabelKey, isLabelValue } from "../core/names.ts";
import type { KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import type { Report } from "../core/result.ts";
import { FLAG } from "../core/rules.ts";
import { didYouMean } from "../core/suggest.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { DEFAULT_CONCURRENCY, Run, type Task } from "../run/run.ts";
import { type Edit, editObject } from "./edit.ts";
import { type NodeTarget, planNodes, podsOn, tolerates } from "./nodes.ts";
import { OPERATION_OPTIONS, type OperationOptions } from "./operation.ts";

/** Options of {@link taint}. */
export interface TaintOptions extends OperationOptions {
  /**
   * With `false`, fail for a node that has the same key and effect with another value.
   * @default true
   */
  overwrite?: boolean;
  /**
   * Remove every other taint, except those that Kubernetes sets from the node's state.
   * @default false
   */
  replace?: boolean;
}

const OPTIONS: OptionRules<TaintOptions> = { ...OPERATION_OPTIONS, overwrite: FLAG, replace: FLAG };

interface Taint {
  key: string;
  value?: string;
  /** Absent only in a removal, which then covers every effect. */
  effect?: string;
}

interface TaintChanges {
  add: Taint[];
  remove: Taint[];
}

const TAINT = /^([^=:]*?)(?:=([^:]*?))?(?::(\w*))?(-?)$/;
const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const FORMS = "expected KEY[=VALUE]:EFFECT to add one, or KEY[:EFFECT]- to remove one";

/**
 * Adds, updates and removes taints. With `wait`, it waits until the pods that do not tolerate a
 * given `NoExecute` taint are gone.
 *
 * @example Reserve a node
 * ```ts ignore
 * import { connect, taint } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await taint(cluster, "node-1", ["dedicated=db:NoSchedule", "spare-"]);
 * ```
 *
 * @param cluster The connection.
 * @param nodes Names such as `"node-1"`, selections or objects.
 * @param taints `KEY[=VALUE]:EFFECT` adds or updates one, and `KEY[:EFFECT]-` removes one.
 * @param options What becomes of other taints, a dry run and the like.
 * @returns A result for each node.
 * @throws {InputError} With every taint that cannot be read, before any write.
 * @throws {ReportError} If any node failed or the time ran out. It carries the report.
 */
export async function taint<Given extends NodeTarget | readonly NodeTarget[]>(
  cluster: Cluster,
  nodes: Given,
  taints: string | readonly string[],
  options: TaintOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  const { overwrite = true, replace } = options;
  if (toArray(taints).length === 0 && !replace) {
    throw new InputError("Give at least one taint, as in dedicated=db:NoSchedule");
  }
  const changes = parseTaints(toArray(taints));
  using run = new Run(cluster, "taint", options);
  const tasks = await planNodes(run, nodes);
  const decide = (node: KubeObject): Edit | undefined => {
    if (!overwrite) refuseNewValues(node, changes.add);
    const next = changeTaints(node.spec?.taints ?? [], changes, replace);
    return next && { body: { spec: { taints: next } } };
  };
  await run.handle(tasks, (task) => editObject(run, task, decide));
  if (options.wait && !options.dryRun && !run.failed) {
    await run.attempt(() => waitForExpelled(run, tasks, changes.add));
  }
  return run.finish();
}

function refuseNewValues({ metadata, spec }: KubeObject, added: readonly Taint[]): void {
  const clash = spec?.taints?.find((old: Taint) =>
    added.some((taint) => overlap(old, taint) && old.value !== taint.value)
  );
  if (!clash) return;
  throw new KeelsonError(
    `Cannot taint Node ${metadata.name}: it has ${clash.key}=${clash.value ?? ""}:${clash.effect}` +
      ", and overwrite is off",
  );
}

async function waitForExpelled(run: Run, nodes: readonly Task[], added: Taint[]): Promise<void> {
  const expelling = added.filter(({ effect }) => effect === "NoExecute");
  if (expelling.length === 0) return;
  const pods = await mapConcurrently(nodes, DEFAULT_CONCURRENCY, (node) => podsOn(run, node));
  const items = pods.flat()
    .filter(({ object }) => expelling.some((taint) => !tolerates(object, taint)))
    .map(({ scope, object }) => ({ scope, written: object }));
  const { waitAll } = await import("../wait/wait_all.ts");
  const { signal, onEvent } = run.options;
  const outcomes = await waitAll(run.cluster, items, { for: "deleted", signal, onEvent });
  const error = outcomes.find((outcome) => outcome.error)?.error;
  if (error) throw error;
}

/** Reads taints as kubectl writes them. */
export function parseTaints(texts: readonly string[]): TaintChanges {
  const changes: TaintChanges = { add: [], remove: [] };
  const problems: Problem[] = [];
  for (const text of texts) {
    const [, key = "", value, effect, dash] = TAINT.exec(text) ?? [];
    const taint = { key, value: value || undefined, effect };
    const rivals = dash ? changes.add : [...changes.add, ...changes.remove];
    const fault = faultOf(taint, Boolean(dash)) ??
      (rivals.some((other) => overlap(other, taint)) && "its key and effect are given twice");
    if (fault) problems.push({ message: `Cannot use the taint "${text}": ${fault}` });
    else changes[dash ? "remove" : "add"].push(taint);
  }
  throwIfProblems(problems);
  return changes;
}

function faultOf({ key, value = "", effect }: Taint, isRemoval: boolean): string | undefined {
  if (!key || (effect === undefined && (!isRemoval || value))) return FORMS;
  if (!isLabelKey(key)) return "its key is not a valid label key";
  if (!isLabelValue(value)) return "its value is not a valid label value";
  if (effect === undefined || EFFECTS.includes(effect)) return undefined;
  return `expected the effect ${EFFECTS.join(" or ")}${didYouMean(effect, EFFECTS)}`;
}

/** Whether the two name the same taint, whatever its value. */
function overlap(a: Taint, b: Taint): boolean {
  return a.key === b.key && (!a.effect || !b.effect || a.effect === b.effect);
}

/** The node's new list, in kubectl's order, or nothing if it has these taints already. */
export function changeTaints(
  present: readonly Taint[],
  { add, remove }: TaintChanges,
  replace = false,
): Taint[] | undefined {
  const kept = present.filter((old) =>
    ![...add, ...remove].some((taint) => overlap(old, taint)) && (!replace || isManaged(old))
  );
  // An existing one is reused for its timeAdded, from which tolerations count.
  const added = add.map((taint) =>
    present.find((old) => overlap(old, taint) && old.value === taint.value) ?? taint
  );
  const next = [...added, ...kept];
  const isSame = next.length === present.length && next.every((taint) => present.includes(taint));
  return isSame ? undefined : next;
}

/** Kubernetes sets these from the node's state, such as `node.kubernetes.io/unreachable`. */
function isManaged({ key }: Taint): boolean {
  return /^node\.(cloudprovider\.)?kubernetes\.io\//.test(key);
}
