import { APPLY_OPTIONS, type ApplyOptions, checkCombinations } from "../apply/input/options.ts";
import { without } from "../core/json.ts";
import type { OptionRules } from "../core/options.ts";
import type { Problems } from "../core/problems.ts";
import { FLAG } from "../core/rules.ts";

/** Options of {@link release}: those of `apply` that leave it a whole release. */
export interface ReleaseOptions
  extends Omit<ApplyOptions, "prune" | "atomic" | "create" | "labelSelector"> {
  /**
   * Create the namespaces that the objects and the release need, if they are missing.
   * @default true
   */
  createNamespace?: boolean;
  /**
   * Take over Helm's release of this name. Once that is done, it changes nothing.
   * @default false
   */
  fromHelm?: boolean;
}

export const RELEASE_OPTIONS = {
  ...without(APPLY_OPTIONS, ["prune", "atomic", "create", "labelSelector"]),
  fromHelm: FLAG,
} as OptionRules<ReleaseOptions>;

export function checkAsAtomic(options: ReleaseOptions, problems: Problems): void {
  checkCombinations({ ...options, atomic: true }, problems);
}
