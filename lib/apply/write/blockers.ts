import { ApiError } from "../../core/errors.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { formatRef, groupKindOf, refOf } from "../../core/ref.ts";
import { isAdmissionRefusal, wasRefusedBy } from "./admission.ts";

/** Whether a member that is due for pruning could be the reason for this refusal. */
export function mayHaveBlocker(error: unknown): error is ApiError {
  return isAdmissionRefusal(error) ||
    (error instanceof ApiError && error.message.includes("already allocated"));
}

/** Pruning comes last, so a leftover that is in the way of the input would fail every run. */
export function namingBlocker(
  error: ApiError,
  manifest: Manifest | undefined,
  leftovers: readonly KubeObject[],
): ApiError {
  for (const leftover of leftovers) {
    const taken = allocationsOf(leftover).find((one) => allocationsOf(manifest).includes(one));
    const what = wasRefusedBy(error, leftover) ? "refuses it" : taken && `holds ${taken}`;
    if (!what) continue;
    const advice = `${formatRef(refOf(leftover))} ${what}, and is due for pruning, which comes ` +
      "last: delete that first";
    return new ApiError(`${error.message}. ${advice}`, error, { cause: error });
  }
  return error;
}

function allocationsOf(service: Manifest | undefined): string[] {
  if (!service || groupKindOf(service) !== "Service") return [];
  const { ports, healthCheckNodePort, clusterIP, clusterIPs } = service.spec ?? {};
  const nodePorts = [...ports?.map((port: Fields) => port?.nodePort) ?? [], healthCheckNodePort];
  const addresses = [clusterIP, ...clusterIPs ?? []].filter((ip) => ip && ip !== "None");
  return [
    ...nodePorts.filter(Boolean).map((port) => `node port ${port}`),
    ...addresses.map((ip) => `the address ${ip}`),
  ];
}
