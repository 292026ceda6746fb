import type { Fields, Manifest } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";
import { conditionIf } from "../core/status.ts";
import type { Keys } from "./assigned.ts";
import { ownersAt } from "./field_path.ts";
import { parseLastApplied } from "./last_applied.ts";

// The cluster fills these in only where the author has not.
const CHOOSABLE =
  /^spec\.(clusterIPs?|healthCheckNodePort|ports\.\d+\.nodePort|nodeName|volumeName)$/;
// The control plane's field managers, as Kubernetes and k3s name them.
const CONTROL_PLANE = /^(kube-|k3s)/;
const ENDS_BY_PHASE = /^(Pod|VirtualMachine(Instance(Migration)?|Clone\.clone)\.kubevirt\.io)$/;
const RUNS_ONCE = /^(?!Cron|Schedul)\w*(Run|Job|Workflow|Backup|Restore|Build)\./;

/** Whether the last applied manifest or a field manager shows that someone asked for this value. */
export function isChosen(live: Manifest, keys: Keys): boolean {
  if (!CHOOSABLE.test(keys.join("."))) return false;
  const [, field = "", index] = keys;
  const applied = parseLastApplied(live)?.spec;
  const isOwned = (...path: (string | Fields)[]): boolean =>
    ownersAt(live, ["spec", ...path]).some(({ manager }) => !CONTROL_PLANE.test(manager));
  if (field !== "ports") return Boolean(applied?.[field]) || isOwned(field);
  const { port, protocol, nodePort } = live.spec.ports[Number(index)];
  return applied?.ports?.some((one: Fields) => one.nodePort === nodePort) ||
    isOwned("ports", { port, protocol }, "nodePort");
}

/** Leaves out what a copy gets anew, what would be wrong anywhere else, and what would run again. */
export function worthCopying(objects: readonly Manifest[]): Manifest[] {
  const uids = new Set(objects.map(({ metadata }) => metadata?.uid));
  const isGenerated = ({ metadata }: Manifest): boolean =>
    metadata?.ownerReferences?.some(({ controller, uid }: Fields) => controller && uids.has(uid));
  return objects.filter((one) => !isGenerated(one) && !describesSource(one) && !hasEnded(one));
}

/** A prune set's record, the cluster's certificate or its pods' addresses. */
function describesSource({ kind = "", metadata }: Manifest): boolean {
  const labels = metadata?.labels ?? {};
  const isRecord = "applyset.kubernetes.io/id" in labels || "keelson.dev/release" in labels;
  return /^(ConfigMap|Secret)$/.test(kind) && isRecord ||
    kind === "ConfigMap" && metadata?.name === "kube-root-ca.crt" ||
    labels["endpoints.kubernetes.io/managed-by"] === "endpoint-controller";
}

function hasEnded(object: Manifest): boolean {
  const kind = groupKindOf(object);
  if (kind === "Job.batch") return ["Complete", "Failed"].some((type) => conditionIf(object, type));
  const { phase, complete, completionTime, completionTimestamp, finishedAt } = object.status ?? {};
  if (ENDS_BY_PHASE.test(kind)) return phase === "Succeeded" || phase === "Failed";
  // A copy of a finished restore would overwrite the disks again.
  return RUNS_ONCE.test(kind) &&
    Boolean(complete || completionTime || completionTimestamp || finishedAt);
}
