import type { Cluster } from "../cluster/cluster.ts";
import { objectPath } from "../cluster/resource.ts";
import { type Selection, type Target, toSelection, withKind } from "../cluster/target.ts";
import type { Duration } from "../core/duration.ts";
import { FailedError, InputError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { type CallOptions, type OptionRules, READ_OPTIONS } from "../core/options.ts";
import { containerNames, defaultContainer, POD } from "../core/pods.ts";
import { alternatives } from "../core/problems.ts";
import { formatRef } from "../core/ref.ts";
import { FLAG, type ScalarRule, text, WORD } from "../core/rules.ts";
import { conditionIf } from "../core/status.ts";
import { findPods, type FoundPod } from "../run/pods.ts";

/** A pod's name, a workload or a Service, or `{ labelSelector }` for any ready pod that matches. */
export type PodTarget = Target | Partial<Selection>;

/** One container of one pod. */
export interface Container {
  podPath: string;
  name: string;
  /** For messages. */
  label: string;
}

/** What `exec`, `copyFrom` and `copyTo` share. */
export interface ContainerOptions extends CallOptions {
  /**
   * The container to work in.
   * @default the one that the pod's `kubectl.kubernetes.io/default-container` names, or its first
   */
  container?: string;
  /**
   * Looks for the pods that a selector matches in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
  /**
   * Bounds the whole call. A command that is given up on may keep running in the container.
   * @default none but the connection's
   */
  timeout?: Duration;
}

export const PATH: ScalarRule = text("a path", /^[^\0]+$/);

export const CONTAINER_OPTIONS: OptionRules<ContainerOptions> = {
  ...READ_OPTIONS,
  container: WORD,
  allNamespaces: FLAG,
};

export class NoReadyPodError extends FailedError {}

/** A pod that is named is taken as it is. Otherwise it is the oldest of those that are ready. */
export async function pickPod(
  cluster: Cluster,
  target: PodTarget,
  options: CallOptions,
): Promise<FoundPod> {
  const { kind, name } = toSelection(withKind(POD, target));
  const found = await findPods(cluster, target, "reach into", options);
  const [first] = found;
  if (first && name && first.through === first.pod) {
    const phase = first.pod.status?.phase;
    if (phase !== "Succeeded" && phase !== "Failed") return first;
    const label = formatRef(first.pod);
    throw new FailedError(`Cannot reach into ${label}: it has ended, in the phase ${phase}`);
  }
  if (found.some(({ pod, through }) => through !== pod && through !== first?.through)) {
    throw new InputError(`The selector matches more than one ${first?.through.kind}: name one`);
  }
  const ready = found.find(({ pod }) => isServing(pod));
  if (ready) return ready;
  const { length } = found;
  const advice = length > 0 ? ` among its ${length}; wait for one, or name a pod` : "";
  throw new NoReadyPodError(
    `${name ? `${kind}/${name}` : "The selection"} has no ready pod${advice}`,
  );
}

export async function pickContainer(
  cluster: Cluster,
  target: PodTarget,
  options: CallOptions & { container?: string },
): Promise<Container> {
  const { pod, scope } = await pickPod(cluster, target, options);
  const name = options.container ?? defaultContainer(pod);
  const names = containerNames(pod);
  const label = formatRef(pod);
  if (!names.includes(name)) {
    throw new InputError(`${label} has no container "${name}": expected ${alternatives(names)}`);
  }
  const whose = names.length > 1 ? `the container ${name} of ${label}` : label;
  return { podPath: objectPath(scope), name, label: whose };
}

export function isServing(pod: KubeObject): boolean {
  return !pod.metadata.deletionTimestamp && conditionIf(pod, "Ready") !== undefined;
}
