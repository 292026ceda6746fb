import { type Problem, throwIfProblems } from "../core/errors.ts";
import { isLabelKey, isLabelValue } from "../core/names.ts";
import { didYouMean } from "../core/suggest.ts";

export interface Taint {
  key: string;
  value?: string;
  /** Absent only in a removal, which then covers every effect. */
  effect?: string;
}

export interface TaintChanges {
  add: Taint[];
  remove: Taint[];
}

const TAINT = /^([^=:]*?)(?:=([^:]*?))?(?::(\w*))?(-?)$/;
const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const FORMS = "expected KEY[=VALUE]:EFFECT to add one, or KEY[:EFFECT]- to remove one";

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
export function overlap(a: Taint, b: Taint): boolean {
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
