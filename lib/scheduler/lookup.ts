import { FLAG, orNull } from "../core/rules.ts";
import type { Field } from "./field.ts";
import type { SchedulerPolicy } from "./policy.ts";
import { findRelease } from "./releases.ts";

export type PolicyList = "priorities" | "predicates";
export type Topology = { zonesEnabled?: boolean; regionsEnabled?: boolean };

export const ZONES = { zonesEnabled: orNull(FLAG) };
export const REGIONS = { regionsEnabled: orNull(FLAG) };

const WEIGHTS: Record<string, number> = { NodePreferAvoidPodsPriority: 10_000 };

/**
 * Finds a Policy, from options and host variables alike. Only the lists that `overrides` has a field
 * for are wanted, and the release is needed only if one of those fields is empty.
 */
export function lookUpPolicy(
  type: Field,
  version: Field,
  overrides: Partial<Record<PolicyList, Field>>,
  { zonesEnabled, regionsEnabled }: Topology,
): SchedulerPolicy {
  const needsRelease = Object.values(overrides).some((field) => !field.given);
  const release = needsRelease ? findRelease(type, version) : undefined;
  const zone = { name: "Zone", argument: { serviceAntiAffinity: { label: "zone" } }, weight: 2 };
  const region = { name: "Region", argument: { serviceAffinity: { labels: ["region"] } } };
  const predicates = overridden(overrides.predicates, [
    ...release?.predicates.map((name) => ({ name })) ?? [],
    ...regionsEnabled ?? true ? [region] : [],
  ]);
  const priorities = overridden(overrides.priorities, [
    ...release?.priorities.map((name) => ({ name, weight: WEIGHTS[name] ?? 1 })) ?? [],
    ...zonesEnabled ?? true ? [zone] : [],
  ]);
  type.diagnostics.throwIfAny();
  return { kind: "Policy", apiVersion: "v1", predicates, priorities };
}

function overridden<T>(overrides: Field | undefined, defaults: T[]): T[] {
  try {
    return overrides?.given?.items().map(({ value }) => structuredClone(value) as T) ?? defaults;
  } catch {
    return overrides?.fail("must hold only JSON values") ?? [];
  }
}
