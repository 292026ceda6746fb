import type { Cluster } from "../cluster/cluster.ts";
import type { NamedScope } from "../cluster/resource.ts";
import type { Selection, Target, TargetOptions } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { containerNames, defaultContainer } from "../core/pods.ts";
import { formatRef, refOf } from "../core/ref.ts";
import { findPods } from "../run/pods.ts";

/** One container of one pod. */
export interface LogSource {
  scope: NamedScope;
  pod: KubeObject;
  container: string;
}

interface Choice extends TargetOptions {
  container?: string;
  allContainers?: boolean;
}

/** The containers that a target and the options stand for, oldest pod first. */
export async function findSources(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options: Choice,
): Promise<LogSource[]> {
  const warn = (message: string): void => options.onEvent?.({ type: "warning", message });
  const pods = await findPods(cluster, target, "read the logs of", options, warn);
  const sources = pods.flatMap(({ scope, pod }) =>
    chooseContainers(pod, options).map((container) => ({ scope, pod, container }))
  );
  const pod = pods[0]?.pod;
  if (!pod) warn("Found no pod, and so no logs");
  if (!pod || sources.length > 0) return sources;
  throw new InputError(
    `${formatRef(refOf(pod))} has no container "${options.container}": ` +
      `expected ${containerNames(pod).join(" or ")}`,
  );
}

function chooseContainers(pod: KubeObject, { container, allContainers }: Choice): string[] {
  if (!allContainers && container === undefined) return [defaultContainer(pod)];
  return containerNames(pod).filter((name) => allContainers || name === container);
}
