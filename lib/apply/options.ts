import { type BodyOptions, checkBodyOptions } from "../cluster/write.ts";
import { type Duration, toMilliseconds } from "../core/duration.ts";
import { InputError } from "../core/errors.ts";
import { isDnsLabel } from "../core/names.ts";
import { type CallOptions, checkChoice, checkWriteOptions } from "../core/options.ts";
import type { LabelSelector } from "../core/selector.ts";
import type { ManifestDefaults } from "../manifests/normalize.ts";
import { checkGoal, type Goal } from "../wait/goal.ts";
import { DATA_KINDS, type DataKind } from "./data_guard.ts";

/** How `apply` and `remove` read the objects that they are given. */
export interface InputOptions extends CallOptions {
  /** Fills in what an object leaves out. */
  defaults?: ManifestDefaults;
  /** Leaves out the objects whose own labels do not match. */
  labelSelector?: LabelSelector;
  /**
   * Gives each ConfigMap and Secret its content-hashed name, as `appendHash` does.
   * @default false
   */
  appendHash?: boolean;
}

export const INPUT_OPTIONS = ["defaults", "labelSelector"];

/**
 * How an existing object is brought into line.
 *
 * - `three-way` removes what the last manifest had and this one lacks, and keeps what others set.
 * - `server-side` leaves that work, and conflicts between owners, to the server.
 * - `patch` lays the manifest over the object, and removes only what it sets to `null`.
 * - `replace` makes the object exactly the manifest.
 */
export type Strategy = "three-way" | "server-side" | "patch" | "replace";

/** Options of {@link apply}. */
export interface ApplyOptions extends BodyOptions, InputOptions {
  /**
   * How an existing object is brought into line.
   * @default "three-way"
   */
  strategy?: Strategy;
  /**
   * For the strategy `patch`: the next type is tried only if the kind does not take the one before.
   * @default ["strategic", "merge"]
   */
  patchTypes?: readonly ("strategic" | "merge")[];
  /**
   * For the strategy `server-side`: take over fields that another manager owns.
   * @default false
   */
  forceConflicts?: boolean;
  /**
   * With `false`, an object that does not exist is skipped with a warning.
   * @default true
   */
  create?: boolean;
  /**
   * Wait until every object is ready, or meets the given goal. Unchanged objects count too.
   * @default false
   */
  wait?: boolean | Goal;
  /**
   * End the wait early for an object that stays stuck this long, in a crash loop for one.
   * @default none
   */
  stuckTimeout?: Duration;
  /**
   * The name of a set. Once all else has succeeded, deletes what an earlier run of that set
   * applied and this one does not. The set is recorded in the connection's namespace.
   * @default none
   */
  prune?: string;
  /**
   * Delete an object and create it again when the change is to a field that cannot be changed.
   * @default false
   */
  recreate?: boolean;
  /**
   * The kinds that `prune` and `recreate` may delete although data goes with them.
   * @default []
   */
  allowDataLoss?: readonly DataKind[];
  /**
   * Go on to the later stages after a failure. The call still throws at the end.
   * @default false
   */
  continueOnError?: boolean;
  /**
   * How many objects are written at once.
   * @default 24
   */
  concurrency?: number;
}

export function checkApplyOptions(options: ApplyOptions): void {
  const { strategy, patchTypes, forceConflicts, concurrency = 1, stuckTimeout = 0 } = options;
  checkWriteOptions(options, [
    ...INPUT_OPTIONS,
    "validate",
    "fieldManager",
    "strategy",
    "patchTypes",
    "wait",
    "stuckTimeout",
    "concurrency",
    "prune",
    "allowDataLoss",
  ], ["appendHash", "forceConflicts", "create", "continueOnError", "recreate"]);
  checkBodyOptions(options);
  checkDeletionOptions(options);
  checkChoice("strategy", strategy, ["three-way", "server-side", "patch", "replace"]);
  for (const type of patchTypes ?? []) checkChoice("patch type", type, ["strategic", "merge"]);
  if (typeof options.wait !== "boolean") checkGoal(options.wait);
  toMilliseconds(stuckTimeout, "stuckTimeout");
  if (patchTypes && (strategy !== "patch" || patchTypes.length === 0)) {
    throw new InputError("Patch types need the strategy patch, and at least one type");
  }
  if (forceConflicts && strategy !== "server-side") {
    throw new InputError("Forcing conflicts needs the strategy server-side");
  }
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new InputError(`Cannot use concurrency ${concurrency}: expected a whole number from 1`);
  }
}

function checkDeletionOptions({ prune, labelSelector, allowDataLoss = [] }: ApplyOptions): void {
  if (!Array.isArray(allowDataLoss)) {
    throw new InputError("The option allowDataLoss is a list of kinds");
  }
  for (const kind of allowDataLoss) checkChoice("the kind", kind, DATA_KINDS);
  if (prune === undefined) return;
  if (typeof prune !== "string" || !isDnsLabel(prune)) {
    throw new InputError(
      `Cannot name a set "${prune}": expected lower-case letters, digits and hyphens`,
    );
  }
  if (labelSelector !== undefined) {
    throw new InputError(
      "Cannot prune with a label selector: it would delete what that leaves out",
    );
  }
}
