import { check } from "../core/check.ts";
import { isFields, parseJson, stringifyJson, unlessEmpty, without } from "../core/json.ts";
import { type Fields, LAST_APPLIED, type Manifest, type Untyped } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import { DNS_LABEL, FLAG, instance, orNull } from "../core/rules.ts";
import { conditionIf } from "../core/status.ts";
import { annotations, assignedIn, inSpec, JOB_LABELS, type Keys } from "./assigned.ts";
import { cleanManifest } from "./clean_manifest.ts";
import { ownersAt } from "./field_path.ts";
import { parseLastApplied } from "./last_applied.ts";

/** Options of {@link exportable}. */
export interface ExportableOptions {
  /**
   * The namespace of the copy. A cluster-scoped object that was read from a cluster gets none.
   * @default none, so that `apply` chooses it
   */
  namespace?: string;
  /**
   * Without `namespace`, keep each object's own, as for a backup of several namespaces.
   * @default false
   */
  keepNamespace?: boolean;
}

const OPTIONS: OptionRules<ExportableOptions> = {
  namespace: orNull(DNS_LABEL),
  keepNamespace: FLAG,
};

const labels = (...keys: string[]): Keys[] => keys.map((key) => ["metadata", "labels", key]);

const TIES: Keys[] = [
  ...["namespace", "ownerReferences", "finalizers"].map((name) => ["metadata", name]),
  ...labels("applyset.kubernetes.io/part-of"),
];

/** What a copy must lose besides the assigned fields. A step into a list is an index. */
const NOT_COPIED = new Map<string, (object: Manifest) => Keys[]>([
  ["Service", ({ spec }) => [
    ...spec?.clusterIP === "None" ? inSpec("clusterIPs") : inSpec("clusterIP", "clusterIPs"),
    ...inSpec("healthCheckNodePort"),
    ...(spec?.ports ?? []).map((
      _: Fields,
      index: number,
    ) => ["spec", "ports", `${index}`, "nodePort"]),
  ]],
  ["Job.batch", ({ spec }) => spec?.manualSelector ? [] : labels(...JOB_LABELS)],
  ["Pod", () => inSpec("ephemeralContainers")],
  ["Namespace", () => [["spec"], ...labels("kubernetes.io/metadata.name")]],
  [
    "Secret",
    ({ type }) =>
      type === "kubernetes.io/service-account-token"
        ? [["data"], ...annotations("kubernetes.io/service-account.uid")]
        : [],
  ],
  ["ReplicaSet.apps", () =>
    annotations(
      ...["revision", "revision-history", "desired-replicas", "max-replicas"]
        .map((name) => `deployment.kubernetes.io/${name}`),
    )],
]);

// A claim's class is its writer's choice, and a volume stays reserved for a claim of that name.
const COPIED = ["spec.storageClassName", "spec.claimRef.name", "spec.claimRef.namespace"];

/**
 * Exports a list, as `keelson get --export` does. It leaves out what a copy gets anew, such as the
 * pods of a Deployment in the list, and Jobs and pods that have ended.
 *
 * @param objects Objects as `list` gives them.
 * @param options The namespace of the copies.
 * @returns A manifest for each object that is worth copying.
 */
export function exportable(objects: readonly Manifest[], options?: ExportableOptions): Manifest[];
/**
 * Turns an object that was read from a cluster into a manifest fit to apply elsewhere. It loses its
 * status, its owners, its prune set, and whatever the cluster gave it, such as a Service's
 * addresses and node ports, or a Job's selector. What its author chose stays.
 *
 * @example Copy a Service
 * ```ts
 * import { exportable } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const copy = exportable({
 *   apiVersion: "v1",
 *   kind: "Service",
 *   metadata: { name: "web", namespace: "shop", resourceVersion: "7" },
 *   spec: { clusterIP: "10.96.0.8", ports: [{ port: 80, nodePort: 30080 }] },
 * }, { namespace: "staging" });
 * assert.deepEqual(copy.metadata, { name: "web", namespace: "staging" });
 * assert.deepEqual(copy.spec, { ports: [{ port: 80 }] });
 * ```
 *
 * @param object An object as `get` or `list` gives it.
 * @param options The namespace of the copy.
 * @returns A manifest that shares nothing with `object`. A Secret holds its real values.
 * @throws {InputError} If `object` is no object, or the namespace is not a valid name.
 */
export function exportable(object: Manifest, options?: ExportableOptions): Manifest;
export function exportable(
  given: Manifest | readonly Manifest[],
  options: ExportableOptions = {},
): Manifest | Manifest[] {
  for (const object of Array.isArray(given) ? given : [given]) {
    check("object", object ?? null, instance("a map"));
  }
  checkOptions(options, OPTIONS);
  if (!Array.isArray(given)) return exportOne(given as Manifest, options);
  return worthCopying(given).map((object) => exportOne(object, options));
}

function exportOne(object: Manifest, options: ExportableOptions): Manifest {
  const kind = groupKindOf(object);
  const dropped = assignedIn(object).concat(TIES, NOT_COPIED.get(kind)?.(object) ?? [])
    .filter((keys) => !COPIED.includes(keys.join(".")) && !isChosen(object, keys));
  const copy = dropped.reduce(withoutField, cleanManifest(object));

  const { namespace: source, resourceVersion, finalizers } = object.metadata ?? {};
  const isClusterScoped = resourceVersion && !source;
  const own = options.keepNamespace ? source : undefined;
  const namespace = isClusterScoped ? undefined : options.namespace ?? own;
  // A controller adds its own finalizer again. Where none runs, the copy could never be deleted.
  const applied = object.metadata?.annotations?.[LAST_APPLIED] ?? "";
  const written = finalizers?.filter((name: string) =>
    !resourceVersion || applied.includes(`"${name}"`)
  );
  const metadata = {
    ...copy.metadata,
    namespace,
    labels: unlessEmpty(copy.metadata?.labels ?? {}),
    annotations: unlessEmpty(copy.metadata?.annotations ?? {}),
    finalizers: written?.length ? written : undefined,
  };
  // Or the copy would grant its rights to the accounts of the source.
  const moved = (subject: Fields): Fields =>
    subject.kind === "ServiceAccount" && subject.namespace === source
      ? { ...subject, namespace }
      : subject;
  const subjects = kind === "RoleBinding.rbac.authorization.k8s.io"
    ? copy.subjects?.map(moved)
    : copy.subjects;
  return parseJson(stringifyJson({ ...copy, metadata, subjects }));
}

function withoutField(value: Untyped, keys: Keys): Untyped {
  const [name = "", ...rest] = keys;
  if (Array.isArray(value)) {
    return value.with(Number(name), withoutField(value[Number(name)], rest));
  }
  if (!isFields(value) || !Object.hasOwn(value, name)) return value;
  return rest.length === 0
    ? without(value, [name])
    : { ...value, [name]: withoutField(value[name], rest) };
}

// The cluster fills these in only where the author has not.
const CHOOSABLE =
  /^spec\.(clusterIPs?|healthCheckNodePort|ports\.\d+\.nodePort|nodeName|volumeName)$/;
// The control plane's field managers, as Kubernetes and k3s name them.
const CONTROL_PLANE = /^(kube-|k3s)/;
const ENDS_BY_PHASE = /^(Pod|VirtualMachine(Instance(Migration)?|Clone\.clone)\.kubevirt\.io)$/;
const RUNS_ONCE = /^(?!Cron|Schedul)\w*(Run|Job|Workflow|Backup|Restore|Build)\./;

/** Whether the last applied manifest or a field manager shows that someone asked for this value. */
function isChosen(live: Manifest, keys: Keys): boolean {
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
function worthCopying(objects: readonly Manifest[]): Manifest[] {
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
