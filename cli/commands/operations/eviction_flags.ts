import type { DrainOptions } from "../../../lib/operations/drain.ts";
import type { Flags, FlagValues } from "../../command.ts";

export const EVICTION_FLAGS = {
  force: { help: "Evict pods that no controller will replace" },
  "delete-emptydir-data": { help: "Evict pods with emptyDir volumes, whose data is lost" },
  "skip-wait-for-delete-timeout": {
    value: "SECONDS",
    integer: true,
    help: "Leave pods whose deletion is this late",
  },
  "stuck-timeout": { value: "DURATION", help: "Give up once a pod has been stuck this long" },
} as const satisfies Flags;

export function evictionOptions(
  flags: FlagValues<typeof EVICTION_FLAGS>,
): Pick<DrainOptions, "force" | "deleteEmptyDirData" | "skipOverdueAfter" | "stuckTimeout"> {
  const overdueSeconds = flags["skip-wait-for-delete-timeout"];
  return {
    force: flags.force,
    deleteEmptyDirData: flags["delete-emptydir-data"],
    // As in kubectl, 0 turns it off.
    skipOverdueAfter: overdueSeconds ? `${overdueSeconds}s` : undefined,
    stuckTimeout: flags["stuck-timeout"],
  };
}
