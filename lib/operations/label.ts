import type { Cluster } from "../cluster/cluster.ts";
import type { Target } from "../cluster/target.ts";
import { check } from "../core/check.ts";
import { InputError, KeelsonError } from "../core/errors.ts";
import { describeType, getOwn } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import type { Report } from "../core/result.ts";
import { ANNOTATIONS, FLAG, LABELS } from "../core/rules.ts";
import type { ObjectOf } from "../core/typed_target.ts";
import { operate, ROLLOUT_OPTIONS, type RolloutOptions } from "./operation.ts";
import { updateStep } from "./update.ts";

/** Options of {@link label} and {@link annotate}. */
export interface LabelOptions extends RolloutOptions {
  /**
   * With `false`, fail for an object that has one of the keys with another value.
   * @default true
   */
  overwrite?: boolean;
}

const OPTIONS: OptionRules<LabelOptions> = { ...ROLLOUT_OPTIONS, overwrite: FLAG };

const FIELDS = {
  label: { field: "labels", rule: LABELS },
  annotate: { field: "annotations", rule: ANNOTATIONS },
} as const;

/**
 * Sets and removes labels, and leaves the others alone. A workload's pods do not get them.
 *
 * @example Hand every web Deployment to another team
 * ```ts ignore
 * import { connect, label } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const web = { kind: "Deployment", labelSelector: "app=web" };
 * await label(cluster, web, { team: "shop", owner: null }, { allNamespaces: true });
 * ```
 *
 * @param cluster The connection.
 * @param targets Names such as `"deploy/web"`, selections or objects.
 * @param labels The value of each key, or `null` to remove it.
 * @param options Whether a value may be replaced, a dry run and the like.
 * @returns A result for each object.
 * @throws {InputError} With every key or value that is not valid, before any write.
 * @throws {ReportError} If any object is missing or failed, or the time ran out.
 */
export function label<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  labels: Readonly<Record<string, string | null>>,
  options: LabelOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  return setMetadata("label", cluster, targets, labels, options);
}

/**
 * Sets and removes annotations. It takes, returns and throws the same as {@link label}.
 *
 * @example Say why a Deployment changed
 * ```ts ignore
 * import { annotate, connect } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await annotate(cluster, "deploy/web", { "kubernetes.io/change-cause": "Release 42" });
 * ```
 */
export function annotate<Given extends Target | readonly Target[]>(
  cluster: Cluster,
  targets: Given,
  annotations: Readonly<Record<string, string | null>>,
  options: LabelOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  return setMetadata("annotate", cluster, targets, annotations, options);
}

async function setMetadata<T>(
  verb: keyof typeof FIELDS,
  cluster: Cluster,
  targets: Target | readonly Target[],
  values: Readonly<Record<string, string | null>>,
  options: LabelOptions,
): Promise<Report<T>> {
  const { field, rule } = FIELDS[verb];
  checkOptions(options, OPTIONS);
  const entries = describeType(values) === "a map" ? Object.entries(values) : [];
  if (entries.length === 0) throw new InputError(`Give the ${field} as a map of at least one key`);
  // Only null removes a key. An undefined value is a variable that was never set.
  check(field, Object.fromEntries(entries.map(([k, v]) => [k, v === null ? "" : v])), rule);

  const change = (object: KubeObject): void => {
    const present = object.metadata[field];
    const clash = entries.find(([key, value]) =>
      value !== null && (getOwn(present, key) ?? value) !== value
    );
    if (clash && options.overwrite === false) {
      throw new KeelsonError(
        `Cannot ${verb} ${formatRef(object)}: ${clash[0]} has another value, and overwrite is off`,
      );
    }
    const isNeeded = present || entries.some(([, value]) => value !== null);
    if (isNeeded) object.metadata[field] = { ...present, ...values } as Fields;
  };
  const step = updateStep(change, { idempotent: true });
  return await operate(cluster, { verb, targets }, options, step);
}
