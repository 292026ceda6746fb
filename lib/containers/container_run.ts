import type { Fields, KubeObject } from "../core/object.ts";

/** The latest run of a container, as the pod's status tells it. */
export interface ContainerRun {
  /** How many runs came before it. */
  restarts: number;
  /** `last` has exited, and no other run will follow. `never` will not start at all. */
  state: "pending" | "running" | "exited" | "last" | "never";
}

export function containerStatus({ status }: KubeObject, container: string): Fields | undefined {
  return named(container, [
    ...status?.initContainerStatuses ?? [],
    ...status?.containerStatuses ?? [],
    ...status?.ephemeralContainerStatuses ?? [],
  ]);
}

export function latestRun(pod: KubeObject, container: string): ContainerRun {
  const { status } = pod;
  const { state, lastState, restartCount: restarts = 0 } = containerStatus(pod, container) ?? {};
  const isPodOver = ["Succeeded", "Failed"].includes(status?.phase);
  const exit = state?.terminated ?? lastState?.terminated;
  if (state?.running) return { restarts, state: isPodOver ? "last" : "running" };
  if (!exit) return { restarts, state: isPodOver ? "never" : "pending" };
  const mayRestart = !isPodOver && !pod.metadata.deletionTimestamp &&
    (!state?.terminated || restartsAfter(exit.exitCode, pod, container));
  return { restarts, state: mayRestart ? "exited" : "last" };
}

function restartsAfter(exitCode: number, { spec }: KubeObject, container: string): boolean {
  const init = named(container, spec.initContainers);
  const own = init ?? named(container, spec.containers);
  if (!own) return false;
  const policy = own.restartPolicy ?? spec.restartPolicy;
  // An init container runs until it succeeds, unless its own policy makes it a sidecar.
  const restartsOnSuccess = (init ? init.restartPolicy : policy) === "Always";
  return Boolean(own.restartPolicyRules) ||
    (exitCode === 0 ? restartsOnSuccess : policy !== "Never");
}

function named(name: string, items: Fields[] = []): Fields | undefined {
  return items.find((item) => item.name === name);
}
