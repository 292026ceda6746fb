import { getOwn, isFields, without } from "../core/json.ts";
import type { Fields, Manifest } from "../core/object.ts";
import { groupKindOf } from "../core/ref.ts";

export type Keys = readonly string[];

export const annotations = (...keys: string[]): Keys[] =>
  keys.map((key) => ["metadata", "annotations", key]);
export const inSpec = (...names: string[]): Keys[] => names.map((name) => ["spec", name]);

const REVISION = annotations("deployment.kubernetes.io/revision");
export const JOB_LABELS: string[] = ["controller-uid", "job-name"]
  .flatMap((key) => [key, `batch.kubernetes.io/${key}`]);
const JOB_SELECTOR = JOB_LABELS
  .map((key): Keys => ["spec", "template", "metadata", "labels", key])
  .concat(inSpec("selector"));
const CLAIM_BINDING = inSpec("volumeName", "storageClassName").concat(annotations(
  "pv.kubernetes.io/bind-completed",
  "pv.kubernetes.io/bound-by-controller",
  "volume.kubernetes.io/selected-node",
  "volume.kubernetes.io/storage-provisioner",
  "volume.beta.kubernetes.io/storage-provisioner",
));

/** What the cluster gives an object after it is written, and which no manifest can know. */
const ASSIGNED = new Map<string, (desired: Manifest, live: Manifest) => Keys[]>([
  ["Deployment.apps", () => REVISION],
  ["Job.batch", (_, { spec }) => spec?.manualSelector ? [] : JOB_SELECTOR],
  ["Pod", () => inSpec("nodeName", "priority", "preemptionPolicy")],
  ["PersistentVolumeClaim", () => CLAIM_BINDING],
  ["PersistentVolume", volumeBinding],
  [
    "ClusterRole.rbac.authorization.k8s.io",
    (desired, live) => desired.aggregationRule && live.aggregationRule ? [["rules"]] : [],
  ],
]);

// An empty `storageClassName`, by contrast, asks for no class.
const UNSET_WHEN_EMPTY = ["volumeName", "nodeName"];

/**
 * `desired` with the values that the cluster has assigned to `live`, wherever it blanks them or,
 * with `"all"`, also leaves them out. Removing one would free a volume for any claim, be refused
 * as immutable, or be undone by a controller after every run.
 */
export function withAssigned(
  desired: Manifest,
  live: Manifest,
  where: "all" | "blanked",
): Manifest {
  return assignedIn(live, desired)
    .reduce((filled, path) => fill(filled, live, path, where === "all"), desired);
}

/** The fields of `live` that the cluster has assigned, and that `desired` leaves to it. */
export function assignedIn(live: Manifest, desired?: Manifest): Keys[] {
  const wanted = desired ?? without(live, ["spec"]);
  return ASSIGNED.get(groupKindOf(wanted))?.(wanted, live) ?? [];
}

/**
 * Once the claim has gone, `claimRef: null` frees the volume, and the claim's name without its uid
 * reserves it for a namesake. Another claim's name reserves it at any time.
 */
function volumeBinding(desired: Manifest, live: Manifest): Keys[] {
  const [wanted, bound] = [desired.spec?.claimRef, live.spec?.claimRef];
  const origin = annotations("pv.kubernetes.io/provisioned-by");
  const isReleased = ["Released", "Failed"].includes(live.status?.phase);
  if (!bound?.uid || (isReleased && wanted !== undefined)) return origin;
  if (wanted && (wanted.name !== bound.name || wanted.namespace !== bound.namespace)) return origin;
  return [
    ...origin,
    ...annotations("pv.kubernetes.io/bound-by-controller"),
    ...Object.keys(bound).map((name) => ["spec", "claimRef", name]),
  ];
}

function fill(desired: Fields, live: Fields, [name = "", ...rest]: Keys, all: boolean): Fields {
  const [own, held] = [getOwn(desired, name), getOwn(live, name)];
  if (held === undefined || (own === undefined && !all)) return desired;
  if (rest.length === 0) {
    const isUnset = (own ?? null) === null || (own === "" && UNSET_WHEN_EMPTY.includes(name));
    return isUnset ? { ...desired, [name]: held } : desired;
  }
  if (!isFields(held) || !isFields(own ?? {})) return desired;
  // A null still removes the rest of its map.
  const before = own === null
    ? Object.fromEntries(Object.keys(held).map((key) => [key, null]))
    : own ?? {};
  const after = fill(before, held, rest, all);
  return after === before ? desired : { ...desired, [name]: after };
}
