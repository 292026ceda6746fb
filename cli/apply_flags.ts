import type { DataKind } from "../lib/apply/input/data_kinds.ts";
import type { ApplyOptions } from "../lib/apply/input/options.ts";
import { InputError } from "../lib/core/errors.ts";
import type { Flags, FlagValues } from "./command.ts";
import { BODY_FLAGS, DEFAULTS_FLAGS, FILE_FLAGS, SELECTOR_FLAGS, validation } from "./flags.ts";

/** What `apply` and `diff` share, so that a diff shows just what that apply would do. */
export const APPLY_FLAGS = {
  ...FILE_FLAGS,
  ...SELECTOR_FLAGS,
  strategy: {
    choices: ["three-way", "server-side", "patch", "replace"],
    help: "How to update an object (default three-way)",
  },
  "server-side": { help: "Short for --strategy server-side" },
  "force-conflicts": { help: "With --server-side, take over other managers' fields" },
  "patch-type": {
    choices: ["strategic", "merge"],
    multiple: true,
    help: "With --strategy patch, the types to try",
  },
  create: { help: "With --create=false, skip objects that do not exist" },
  "create-namespace": { help: "Create the namespaces that the objects and the set need" },
  prune: {
    value: "[NAMESPACE/]SET",
    help: "Delete what an earlier run of this set applied and this one does not",
  },
  recreate: { help: "Delete and create again to change an immutable field", inPlaceOf: "--force" },
  "allow-data-loss": {
    value: "KIND",
    multiple: true,
    help: "Let this kind be deleted although data goes with it",
  },
  "continue-on-error": { help: "Go on to the later stages after a failure" },
  concurrency: { value: "N", integer: true, help: "How many objects to write at once" },
  ...BODY_FLAGS,
  ...DEFAULTS_FLAGS,
} as const satisfies Flags;

export function dataKinds(values: readonly string[] | undefined): DataKind[] | undefined {
  return values?.flatMap((kinds) => kinds.split(",") as DataKind[]);
}

export function applyOptions(flags: FlagValues<typeof APPLY_FLAGS>): ApplyOptions {
  const { strategy = flags["server-side"] ? "server-side" : undefined } = flags;
  if (flags["server-side"] && strategy !== "server-side") {
    throw new InputError(`The flag --server-side contradicts --strategy ${strategy}`);
  }
  return {
    strategy,
    labelSelector: flags.selector,
    forceConflicts: flags["force-conflicts"],
    patchTypes: flags["patch-type"],
    create: flags.create,
    createNamespace: flags["create-namespace"],
    prune: flags.prune,
    recreate: flags.recreate,
    allowDataLoss: dataKinds(flags["allow-data-loss"]),
    continueOnError: flags["continue-on-error"],
    concurrency: flags.concurrency,
    validate: validation(flags.validate),
    fieldManager: flags["field-manager"],
    appendHash: flags["append-hash"],
  };
}
