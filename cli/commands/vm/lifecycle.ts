// What the commands that start, stop and move VMs share.
import type { Cluster } from "../../../lib/cluster/cluster.ts";
import { InputError } from "../../../lib/core/errors.ts";
import type { Report } from "../../../lib/core/result.ts";
import type { VmLifecycleOptions, VmTarget } from "../../../lib/kubevirt/lifecycle/verb.ts";
import type { Flags, FlagValues } from "../../command.ts";
import { ALL_NAMESPACES_FLAGS, CLUSTER_WRITE_FLAGS, SELECTOR_FLAGS } from "../../flags.ts";
import { writeToCluster } from "../../session.ts";

export const LIFECYCLE_USAGE = "(NAME... | -l VM_LABELS | --all) [FLAGS]";

export const LIFECYCLE_FLAGS = {
  ...SELECTOR_FLAGS,
  all: { help: "Every VM in the namespace" },
  ...ALL_NAMESPACES_FLAGS,
  wait: { help: "Wait until each VM has got there" },
  "stuck-timeout": { value: "DURATION", help: "Fail once a VM has been stuck this long" },
  ...CLUSTER_WRITE_FLAGS,
} as const satisfies Flags;

export async function runLifecycle(
  flags: FlagValues<typeof LIFECYCLE_FLAGS>,
  names: readonly string[],
  call: (cluster: Cluster, targets: VmTarget[], options: VmLifecycleOptions) => Promise<Report>,
): Promise<void> {
  const { selector: labelSelector, all, wait, "stuck-timeout": stuckTimeout } = flags;
  if ([names.length > 0, labelSelector !== undefined, all].filter(Boolean).length !== 1) {
    throw new InputError("Choose the VMs in one way: by name, with -l VM_LABELS or with --all");
  }
  const allNamespaces = flags["all-namespaces"];
  const targets = names.length > 0 ? [...names] : [{ labelSelector }];
  await writeToCluster(
    flags,
    (cluster, common) =>
      call(cluster, targets, { ...common, all, allNamespaces, wait, stuckTimeout }),
  );
}
