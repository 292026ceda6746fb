import type { OptionRules } from "../core/options.ts";
import { FLAG, orNull } from "../core/rules.ts";
import type { Field } from "./field.ts";
import type { SchedulerPolicy, SchedulerPredicate, SchedulerPriority } from "./policy.ts";
import { defaultWeight, findRelease, type Release } from "./releases.ts";

type Zones = { zonesEnabled?: boolean };
type Regions = { regionsEnabled?: boolean };

export const ZONES: OptionRules<Zones> = { zonesEnabled: orNull(FLAG) };
export const REGIONS: OptionRules<Regions> = { regionsEnabled: orNull(FLAG) };

/** Finds the two lists of a Policy, from options and host variables alike. */
export class Lookup {
  #found?: { release: Release | undefined };

  constructor(readonly deploymentType: Field, readonly version: Field) {}

  priorities(overrides: Field, { zonesEnabled }: Zones): SchedulerPriority[] {
    if (overrides.given) return copyList(overrides);
    const names = this.#release()?.priorities ?? [];
    const list = names.map((name) => ({ name, weight: defaultWeight(name) }));
    const zone = { name: "Zone", argument: { serviceAntiAffinity: { label: "zone" } }, weight: 2 };
    return zonesEnabled ?? true ? [...list, zone] : list;
  }

  predicates(overrides: Field, { regionsEnabled }: Regions): SchedulerPredicate[] {
    if (overrides.given) return copyList(overrides);
    const list = (this.#release()?.predicates ?? []).map((name) => ({ name }));
    const region = { name: "Region", argument: { serviceAffinity: { labels: ["region"] } } };
    return regionsEnabled ?? true ? [...list, region] : list;
  }

  policy(
    overrides: Record<"priorities" | "predicates", Field>,
    options: Zones & Regions,
  ): SchedulerPolicy {
    return {
      kind: "Policy",
      apiVersion: "v1",
      predicates: this.predicates(overrides.predicates, options),
      priorities: this.priorities(overrides.priorities, options),
    };
  }

  /** Looked for only if a list needs it, and only once, so that no problem is listed twice. */
  #release(): Release | undefined {
    this.#found ??= { release: findRelease(this.deploymentType, this.version) };
    return this.#found.release;
  }
}

function copyList<T>(overrides: Field): T[] {
  try {
    return overrides.items().map(({ value }) => structuredClone(value) as T);
  } catch {
    return overrides.fail("must hold only JSON values") ?? [];
  }
}
