import type { Cluster } from "../cluster/cluster.ts";
import { resolveKind } from "../cluster/discovery.ts";
import { provesAbsence, readList, type ReadOptions } from "../cluster/read.ts";
import { type Selection, withKind } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Fields, KubeObject, Manifest } from "../core/object.ts";
import { POD } from "../core/pods.ts";
import { groupKindOf } from "../core/ref.ts";
import { type Run, type Task, taskFor } from "../run/run.ts";
import { type OperationOptions, planTargets } from "./operation.ts";
import { patch } from "./patch.ts";

/** Some nodes: `"node-1"`, `"node/node-1"`, a selection, which needs no kind, or an object. */
export type NodeTarget = string | Partial<Selection> | Manifest;

export type PodTask = Task & { object: KubeObject };

export const NODE = { apiVersion: "v1", kind: "Node" };

export function planNodes(
  run: Run<OperationOptions>,
  nodes: NodeTarget | readonly NodeTarget[],
): Promise<Task[]> {
  return planTargets(run, toArray(nodes).map((node) => withKind(NODE, node)), {
    accepts: (resource) => groupKindOf(resource) === "Node",
    expected: "a Node",
  });
}

/** The pods of every namespace that are bound to the node. */
export async function podsOn(
  { cluster, options }: Run,
  node: Task,
  labelSelector?: string,
): Promise<PodTask[]> {
  const resource = await resolveKind(cluster, POD, options);
  const fieldSelector = `spec.nodeName=${node.ref.name}`;
  const { items } = await readList(cluster, { resource, labelSelector, fieldSelector }, options);
  return items.map((object) => {
    const { namespace, name } = object.metadata;
    return { ...taskFor({ resource, namespace, name }), object };
  });
}

export function tolerates(pod: KubeObject, taint: Fields): boolean {
  return (pod.spec.tolerations ?? []).some(({ key, operator, value = "", effect }: Fields) =>
    (!key || key === taint.key) && (!effect || effect === taint.effect) &&
    (operator === "Exists" || value === (taint.value ?? ""))
  );
}

/** What a run must still know after a kill is kept on the nodes, as JSON in annotations. */
export function noteOn<T>({ metadata }: KubeObject, key: string): T | undefined {
  try {
    return JSON.parse(metadata.annotations?.[key] ?? "null") ?? undefined;
  } catch {
    throw new InputError(`The annotation ${key} of Node ${metadata.name} is not JSON`);
  }
}

/** `undefined` takes the note off. A node that is gone needs none. */
export async function writeNote(
  cluster: Cluster,
  { metadata: { name } }: KubeObject,
  key: string,
  value: unknown,
  { signal }: ReadOptions,
): Promise<void> {
  const body = { metadata: { annotations: { [key]: JSON.stringify(value) ?? null } } };
  await patch(cluster, { ...NODE, name }, body, { type: "merge", signal, onEvent() {} })
    .catch((error) => provesAbsence(error) || Promise.reject(error));
}
