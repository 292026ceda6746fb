import { hintFor } from "./options.ts";

/** The options of calls that are most often written inside a target. */
export const AFTER_THE_TARGET: Record<string, string> = hintFor(
  "all allNamespaces container dryRun for force gracePeriodSeconds onEvent previous signal " +
    "since subresource tail timeout wait",
  "it belongs in the options, after the target",
);
