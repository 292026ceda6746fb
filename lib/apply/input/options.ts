import type { Cluster } from "../../cluster/cluster.ts";
import { BODY_OPTIONS, type BodyOptions } from "../../cluster/write.ts";
import {
  CALL_OPTIONS,
  type CallOptions,
  type OptionRules,
  type WriteOptions,
} from "../../core/options.ts";
import type { Problems } from "../../core/problems.ts";
import { ANY, anyOf, choice, FLAG, integer, list, orNull } from "../../core/rules.ts";
import type { LabelSelector } from "../../core/selector.ts";
import { MANIFEST_DEFAULTS, type ManifestDefaults } from "../../manifests/normalize.ts";
import type { DeleteOptions } from "../../run/delete.ts";
import { Run } from "../../run/run.ts";
import type { Goal } from "../../wait/goal.ts";
import { GOAL, READINESS_OPTIONS, type ReadinessOptions } from "../../wait/options.ts";
import { DATA_KIND_LIST, type DataKind } from "./data_kinds.ts";
import { SET_NAME } from "./set_name.ts";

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

export const INPUT_OPTIONS: OptionRules<InputOptions> = {
  ...CALL_OPTIONS,
  defaults: MANIFEST_DEFAULTS,
  labelSelector: ANY,
  appendHash: FLAG,
};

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
export interface ApplyOptions extends BodyOptions, InputOptions, ReadinessOptions {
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
   * The annotation `keelson.dev/wait` gives an object a goal of its own, or none with `"false"`.
   * @default false
   */
  wait?: boolean | Goal;
  /**
   * The name of a set. Once all else has succeeded, deletes what an earlier run of that set
   * applied and this one does not. The set lives in the namespace of `NAMESPACE/NAME`, or else in
   * the one that the call or its input names.
   * @default none
   */
  prune?: string;
  /**
   * Wait, and on a failure, a timeout or a signal put back what the run changed, as `revert` does.
   * That gets `timeout` again, and at least a minute. The error's `reverted` is its report.
   * @default false
   */
  atomic?: boolean;
  /**
   * Create the namespaces that the objects and the set need, if they are missing. They join no set.
   * @default false
   */
  createNamespace?: boolean;
  /**
   * Delete an object and create it again when the change is to a field that cannot be changed.
   * @default false
   */
  recreate?: boolean;
  /**
   * The kinds that `prune`, `recreate` and `atomic` may delete although data goes with them.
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
   * @default 24, and about 2 MiB at a time of objects over 128 KiB
   */
  concurrency?: number;
}

export const APPLY_OPTIONS: OptionRules<ApplyOptions> = {
  ...BODY_OPTIONS,
  ...INPUT_OPTIONS,
  strategy: choice("three-way", "server-side", "patch", "replace"),
  patchTypes: orNull(list(choice("strategic", "merge"))),
  forceConflicts: FLAG,
  create: FLAG,
  wait: anyOf(FLAG, GOAL),
  ...READINESS_OPTIONS,
  prune: SET_NAME,
  atomic: FLAG,
  createNamespace: FLAG,
  recreate: FLAG,
  allowDataLoss: DATA_KIND_LIST,
  continueOnError: FLAG,
  concurrency: integer(1),
};

export function checkCombinations(options: ApplyOptions, problems: Problems): void {
  const { strategy, patchTypes, forceConflicts, prune, labelSelector } = options;
  if (patchTypes && (strategy !== "patch" || patchTypes.length === 0)) {
    problems.add("Patch types need the strategy patch, and at least one type");
  }
  if (forceConflicts && strategy !== "server-side") {
    problems.add("Forcing conflicts needs the strategy server-side");
  }
  if (options.atomic && options.wait === false) {
    problems.add("An atomic apply has to wait, or it could not tell that it failed");
  }
  if (options.createNamespace && options.create === false) {
    problems.add("Cannot create namespaces while create is false");
  }
  if (prune !== undefined && labelSelector !== undefined) {
    problems.add("Cannot prune with a label selector: it would delete what that leaves out");
  }
}

/** Options of {@link revert}. */
export interface RevertOptions extends Omit<WriteOptions, "namespace">, ReadinessOptions {
  /**
   * Wait until what was put back is ready, and what was deleted is gone.
   * @default false
   */
  wait?: boolean;
  /**
   * The kinds that may be deleted although data goes with them.
   * @default []
   */
  allowDataLoss?: readonly DataKind[];
}

/** An apply, a removal, an uninstall or a revert. */
export type ApplyRun = Run<ApplyOptions & DeleteOptions & { fieldManager: string }>;

export function startRun(cluster: Cluster, verb: string, options: ApplyOptions): ApplyRun {
  return new Run(cluster, verb, { ...options, fieldManager: options.fieldManager ?? "keelson" });
}
