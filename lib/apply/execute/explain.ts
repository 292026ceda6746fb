import { ApiError } from "../../core/errors.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { formatRef, groupKindOf, refOf } from "../../core/ref.ts";
import { objectsOf } from "../../run/run.ts";
import type { ManifestTask } from "../input/read_input.ts";
import { describeRecord, findRecord } from "../set/apply_set.ts";
import { OtherSetError } from "../set/membership.ts";
import { isAdmissionRefusal, wasRefusedBy } from "../write/admission.ts";
import type { Execution } from "./execution.ts";
import { readLeftovers } from "./leftovers.ts";

/** Throws `error`, naming the other set or the member due for pruning that caused it. */
export async function explainRefusal(
  execution: Execution,
  error: unknown,
  task?: ManifestTask,
): Promise<never> {
  const { run: { cluster, options }, set, dropped } = execution;
  execution.causes ??= { otherSets: new Map() };
  const { causes } = execution;
  if (error instanceof OtherSetError) {
    const likely = [task?.ref.namespace, set?.place.namespace, cluster.namespace];
    const found = causes.otherSets.get(error.id) ??
      findRecord(cluster, error.id, likely, options).then((one) => one && describeRecord(one));
    causes.otherSets.set(error.id, found);
    throw new OtherSetError(error.id, await found);
  }
  if (!mayHaveBlocker(error)) throw error;
  causes.blockers ??= readLeftovers(execution, dropped).catch(() => []);
  throw namingBlocker(error, task?.manifest, objectsOf(await causes.blockers));
}

/** Whether a member that is due for pruning could be the reason for this refusal. */
function mayHaveBlocker(error: unknown): error is ApiError {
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
