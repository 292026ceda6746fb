import { InputError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { alternatives } from "../core/problems.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import type { FoundPod } from "../run/pods.ts";

/** The pod's port for a number or a name, which for a Service is one of the Service's own. */
export function podPort({ pod, through }: FoundPod, wanted: number | string): number {
  let port = typeof wanted === "string" && /^\d+$/.test(wanted) ? Number(wanted) : wanted;
  if (groupKindOf(through) === "Service") {
    const found = findPort(through, through.spec.ports ?? [], "port", port);
    port = found.targetPort ?? found.port;
  }
  if (typeof port === "number") return port;
  const containers: Fields[] = [...pod.spec.containers, ...pod.spec.initContainers ?? []];
  const declared = containers.flatMap(({ ports }) => ports ?? []);
  return findPort(pod, declared, "containerPort", port).containerPort;
}

function findPort(
  owner: KubeObject,
  ports: Fields[],
  numberField: string,
  wanted: number | string,
): Fields {
  const tcp = ports.filter(({ protocol = "TCP" }) => protocol === "TCP");
  const found = tcp.find((port) => port.name === wanted || port[numberField] === wanted);
  if (found) return found;
  const known = tcp.map((port) => `${port[numberField]}${port.name ? ` (${port.name})` : ""}`);
  const advice = known.length > 0 ? `: expected ${alternatives(known)}` : "";
  throw new InputError(`${formatRef(refOf(owner))} has no TCP port ${wanted}${advice}`);
}
