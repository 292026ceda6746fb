import type { Fields } from "../core/object.ts";
import type { ObjectRef } from "../core/ref.ts";
import type { Action, Diff } from "../core/result.ts";
import type { NodePool, NodePoolResult, NodePoolStep } from "./types.ts";

interface Work {
  ref: ObjectRef;
  pool?: NodePool;
  original?: NodePool;
  steps: NodePoolStep[];
  warnings: Set<string>;
}

const ACTIONS: Partial<Record<NodePoolStep["call"], Action>> = {
  create: "created",
  recreate: "replaced",
  delete: "deleted",
};

export function resultOf(
  { ref, pool, original, steps, warnings }: Work,
  dryRun: boolean,
): NodePoolResult {
  const last = steps.at(-1);
  const action = last ? ACTIONS[last.call] ?? "updated" : "unchanged";
  const result: NodePoolResult = { ref, action, changed: !!last, steps, warnings: [...warnings] };
  if (dryRun) result.dryRun = true;
  if (pool) result.object = pool;
  if (action === "created") result.diff = { before: null, after: last?.body?.nodePool };
  else if (action === "deleted") result.diff = { before: original ?? null, after: null };
  else if (last) result.diff = diffOf(steps);
  return result;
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
