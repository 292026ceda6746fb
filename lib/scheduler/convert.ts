import { InputError } from "../core/errors.ts";
import { describeType, isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { OptionRules } from "../core/options.ts";
import { FLAG, LABEL_KEY, list, map, orNull, TEXT } from "../core/rules.ts";
import { didYouMean } from "../core/suggest.ts";
import {
  buildConfiguration,
  type KubeSchedulerConfiguration,
  PROFILE_OPTIONS,
  type SchedulerProfileOptions,
} from "./configuration.ts";
import { convertExtenders } from "./convert_extenders.ts";
import { convertPredicates } from "./convert_predicates.ts";
import { convertPriorities } from "./convert_priorities.ts";
import { Draft } from "./draft.ts";
import { Diagnostics, type Field } from "./field.ts";

/** Options of {@link convertSchedulerPolicy}. */
export interface ConvertSchedulerPolicyOptions extends SchedulerProfileOptions {
  /**
   * What today's nodes call the Policy's labels, such as `{ zone: "topology.kubernetes.io/zone" }`.
   * @default {}
   */
  renameLabels?: Record<string, string>;
  /**
   * Leave out, with a warning, a predicate or priority that only a customised scheduler knew.
   * @default false
   */
  skipUnknown?: boolean;
  /**
   * The predicates that may go although nothing can stand in for them, such as `["Region"]`.
   * @default []
   */
  drop?: readonly string[];
}

/** What {@link convertSchedulerPolicy} returns. */
export interface SchedulerConversion {
  /** The file for `kube-scheduler --config`. It holds an extender's TLS key, if the Policy did. */
  config: KubeSchedulerConfiguration;
  /** One for each part of the Policy that was dropped or now works differently, naming it. */
  warnings: string[];
}

const OPTIONS: OptionRules<ConvertSchedulerPolicyOptions> = {
  ...PROFILE_OPTIONS,
  renameLabels: orNull(map({}, { values: LABEL_KEY })),
  skipUnknown: orNull(FLAG),
  drop: orNull(list(TEXT)),
};

const LISTS = ["predicates", "priorities", "extenders"] as const;
const SETTINGS = ["hardPodAffinitySymmetricWeight", "alwaysCheckAllPredicates"] as const;
const POLICY_FIELDS = ["kind", "apiVersion", ...LISTS, ...SETTINGS] as const;

type PolicyFields = Record<typeof POLICY_FIELDS[number], Field>;

/**
 * Converts a legacy scheduler Policy to the configuration that today's kube-scheduler reads.
 *
 * @example Carry OpenShift 3.11's defaults to a current cluster
 * ```ts
 * import { convertSchedulerPolicy, schedulerPolicy } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const policy = schedulerPolicy({ deploymentType: "origin", version: "3.11" });
 * const { config, warnings } = convertSchedulerPolicy(policy, {
 *   renameLabels: { zone: "topology.kubernetes.io/zone" },
 *   drop: ["Region"],
 * });
 * const [heaviest] = config.profiles[0]?.plugins.score?.enabled ?? [];
 * assert.deepEqual(heaviest, { name: "PodTopologySpread", weight: 3 });
 * assert.equal(warnings.length, 3);
 * ```
 *
 * @param policy Any Policy: one from {@link schedulerPolicy}, or a parsed `scheduler.json`.
 * @param options The scheduler's name and kubeconfig, new names for node labels, and what to skip.
 * @returns The configuration, and a warning for whatever it cannot express.
 * @throws {InputError} With every unknown name, every weight or argument that is out of range, and
 * every hard rule that would be lost.
 */
export function convertSchedulerPolicy(
  policy: Fields,
  options: ConvertSchedulerPolicyOptions = {},
): SchedulerConversion {
  const diagnostics = new Diagnostics();
  const given = diagnostics.options(options, OPTIONS);
  const renames = new Map(Object.entries(given.renameLabels ?? {}));
  const draft = new Draft(renames, given.skipUnknown ?? false, given.drop ?? []);
  const fields = readPolicy(policy, diagnostics);

  if (fields.priorities.given) convertPriorities(fields.priorities, draft);
  if (fields.predicates.given) convertPredicates(fields.predicates, draft);
  draft.hardPodAffinityWeight = fields.hardPodAffinitySymmetricWeight.given?.integer(0, 100);
  if (fields.alwaysCheckAllPredicates.given?.boolean()) {
    fields.alwaysCheckAllPredicates.warn("has no equivalent, and is dropped");
  }
  const config = buildConfiguration(draft.finish(Boolean(fields.priorities.given)), given);
  const extenders = fields.extenders.given ? convertExtenders(fields.extenders) : [];
  if (extenders.length > 0) config.extenders = extenders;
  for (const label of renames.keys().filter((label) => !draft.labels.has(label))) {
    const advice = didYouMean(label, [...draft.labels]);
    diagnostics.warnings.push(`The Policy has no label "${label}" to rename${advice}`);
  }

  diagnostics.throwIfAny();
  return { config, warnings: diagnostics.warnings };
}

function readPolicy(policy: unknown, diagnostics: Diagnostics): PolicyFields {
  if (!isFields(policy)) {
    throw new InputError(`Expected a Policy, received ${describeType(policy)}`);
  }
  const fields = diagnostics.field("Policy", policy).members(POLICY_FIELDS)!;
  const kind = fields.kind.value;
  // The old scheduler did not insist on a kind.
  if (kind !== "Policy" && (kind !== undefined || !LISTS.some((list) => fields[list].given))) {
    const found = typeof kind === "string" ? `the kind "${kind}"` : "a map with no kind";
    throw new InputError(`Expected a Policy, received ${found}${adviceFor(kind)}`);
  }
  // Audit logs and authorization have a kind called Policy too.
  const { value: version = "v1" } = fields.apiVersion;
  if (version === "v1" || version === "kubescheduler.config.k8s.io/v1") return fields;
  const found = typeof version === "string" ? `"${version}"` : describeType(version);
  throw new InputError(`Expected a scheduler Policy, whose apiVersion is v1, received ${found}`);
}

function adviceFor(kind: unknown): string {
  if (kind === "KubeSchedulerConfiguration") return ", which needs no conversion";
  if (kind === "ConfigMap") return ": pass the Policy that its key policy.cfg holds";
  if (kind !== "Scheduler") return "";
  return ": convert the ConfigMap that its spec.policy names, or ask for its spec.profile by name";
}
