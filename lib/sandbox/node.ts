import type { Fields, Manifest } from "../core/object.ts";
import type { SandboxNode } from "./options.ts";

/** Where every simulated node says that its kubelet is. Nothing listens there: see `egress.ts`. */
export const KUBELET = { address: "127.0.0.1", port: 10250 };

const ALLOCATABLE = { cpu: "64", memory: "256Gi", "ephemeral-storage": "1Ti", pods: "1000" };

/** The Node that a kubelet would register. */
export function buildNode({ name, labels, allocatable }: SandboxNode): Manifest {
  const wellKnown = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
  };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { ...wellKnown, ...labels } },
    status: nextNodeStatus({ status: { allocatable } }),
  };
}

/** A node that has a Ready condition is left alone, so that a test can set it to False. */
export function nextNodeStatus(node: Fields): Fields | undefined {
  const { allocatable, addresses, conditions = [] } = node.status ?? {};
  if (conditions.some(({ type }: Fields) => type === "Ready")) return undefined;
  const resources = { ...ALLOCATABLE, ...allocatable };
  const ready = {
    type: "Ready",
    status: "True",
    reason: "KubeletReady",
    message: "simulated by the sandbox",
    lastTransitionTime: new Date().toISOString(),
  };
  return {
    capacity: resources,
    allocatable: resources,
    conditions: [ready, ...conditions],
    addresses: addresses ?? [{ type: "InternalIP", address: KUBELET.address }],
  };
}
