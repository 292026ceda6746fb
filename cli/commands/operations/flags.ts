import type { OperationOptions, RolloutOptions } from "../../../lib/operations/operation.ts";
import type { Target } from "../../../lib/cluster/target.ts";
import { InputError } from "../../../lib/core/errors.ts";
import type { Flags, FlagValues } from "../../command.ts";
import { ALL_FLAGS, CLUSTER_WRITE_FLAGS, FILE_FLAGS, SELECTION_FLAGS } from "../../flags.ts";
import { GOAL_FLAGS } from "../../goal_flags.ts";

export const WORKLOAD_FLAGS = {
  ...FILE_FLAGS,
  ...SELECTION_FLAGS,
  ...ALL_FLAGS,
  wait: { help: "Wait until the change has rolled out" },
  "stuck-timeout": GOAL_FLAGS["stuck-timeout"],
  "no-logs": GOAL_FLAGS["no-logs"],
  ...CLUSTER_WRITE_FLAGS,
} as const satisfies Flags;

export const NODE_FLAGS = {
  ...SELECTION_FLAGS,
  all: { help: "Every node" },
  ...CLUSTER_WRITE_FLAGS,
} as const satisfies Flags;

export function operationOptions(
  { all, "all-namespaces": allNamespaces, wait }: FlagValues<typeof ALL_FLAGS> & { wait?: boolean },
): OperationOptions {
  return { all, allNamespaces, wait };
}

export function rolloutOptions(flags: FlagValues<typeof WORKLOAD_FLAGS>): RolloutOptions {
  const stuckTimeout = flags["stuck-timeout"];
  return { ...operationOptions(flags), stuckTimeout, quoteLogs: !flags["no-logs"] };
}

/** The nodes that are named, or else those that the flags select. */
export function readNodes(names: string[], flags: FlagValues<typeof NODE_FLAGS>): Target[] {
  const { selector: labelSelector, "field-selector": fieldSelector, all } = flags;
  const selects = Boolean(labelSelector ?? fieldSelector ?? all);
  if (selects === names.length > 0) {
    throw new InputError("Either name the nodes, or select them with -l or --all");
  }
  return selects ? [{ apiVersion: "v1", kind: "Node", labelSelector, fieldSelector }] : names;
}
