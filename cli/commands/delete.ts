import { remove } from "../../lib/apply/remove.ts";
import { removeSet } from "../../lib/release/remove_set.ts";
import { InputError } from "../../lib/core/errors.ts";
import { APPLY_FLAGS, dataKinds } from "../apply_flags.ts";
import { type Command, defineCommand } from "../command.ts";
import {
  ALL_FLAGS,
  CLUSTER_WRITE_FLAGS,
  DEFAULTS_FLAGS,
  FILE_FLAGS,
  SELECTION_FLAGS,
} from "../flags.ts";
import { readFilesOrTargets, refuseBareName } from "../input.ts";
import { writeToCluster } from "../session.ts";

const POLICIES = { background: "Background", foreground: "Foreground", orphan: "Orphan" } as const;

const NOT_FOR_SETS = [
  ...Object.keys({ ...FILE_FLAGS, ...SELECTION_FLAGS, ...ALL_FLAGS, ...DEFAULTS_FLAGS }),
  "cascade",
  "grace-period",
  "force",
  "continue-on-error",
];

const command: Command = defineCommand({
  summary: "Delete objects, and wait until they are gone",
  usage: "(-f PATH... | KIND/NAME... | KIND -l LABELS | --set SET) [FLAGS]",
  positionals: true,
  examples: [
    "keelson delete -f deploy/",
    "keelson delete jobs -l batch=nightly --wait=false",
    "keelson delete --set shop/web",
  ],
  flags: {
    ...FILE_FLAGS,
    ...SELECTION_FLAGS,
    ...ALL_FLAGS,
    "ignore-not-found": { help: "An object that is missing is no failure (always so)" },
    set: { value: "[NAMESPACE/]SET", help: "Uninstall this release, or this set of apply --prune" },
    "allow-data-loss": APPLY_FLAGS["allow-data-loss"],
    cascade: {
      choices: ["background", "foreground", "orphan"],
      help: "What happens to the objects that it owns (default background)",
    },
    "grace-period": { value: "SECONDS", integer: true, help: "How long a pod gets to stop" },
    force: { help: "Remove a pod's record at once, although its containers may still run" },
    wait: { help: "With --wait=false, return once deletion has been asked for" },
    "stuck-timeout": { value: "DURATION", help: "Fail once a deletion is this late" },
    "continue-on-error": { help: "Go on to the later stages after a failure" },
    ...DEFAULTS_FLAGS,
    ...CLUSTER_WRITE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    if (flags["ignore-not-found"] === false) {
      throw new InputError(
        "A missing object is never an error for delete: to test for one, use get",
      );
    }
    const { set, wait = true, "stuck-timeout": stuckTimeout } = flags;
    const allowDataLoss = dataKinds(flags["allow-data-loss"]);
    if (set !== undefined) {
      const other = words[0] ??
        NOT_FOR_SETS.map((name) => name in flags && `--${name}`).find(Boolean);
      if (other) {
        throw new InputError(`The flag --set takes a whole set, so it cannot go with ${other}`);
      }
      const options = { wait, stuckTimeout, allowDataLoss };
      await writeToCluster(
        flags,
        (cluster, common) => removeSet(cluster, set, { ...common, ...options }),
      );
      return;
    }
    if (allowDataLoss) throw new InputError("The flag --allow-data-loss needs --set");
    refuseBareName(words, flags);
    const gracePeriodSeconds = gracePeriod(flags["grace-period"], flags.force);
    await writeToCluster(
      flags,
      async (cluster, common) =>
        remove(cluster, await readFilesOrTargets(cluster, flags, words), {
          ...common,
          all: flags.all,
          allNamespaces: flags["all-namespaces"],
          propagationPolicy: flags.cascade && POLICIES[flags.cascade],
          gracePeriodSeconds,
          wait,
          stuckTimeout,
          continueOnError: flags["continue-on-error"],
          appendHash: flags["append-hash"],
        }),
    );
  },
});
export default command;

/** As in kubectl, 0 needs --force: a StatefulSet could start the pod again while it still runs. */
function gracePeriod(seconds: number | undefined, force = false): number | undefined {
  if (!force) return seconds === 0 ? 1 : seconds;
  if (seconds) throw new InputError(`The flag --force contradicts --grace-period ${seconds}`);
  return 0;
}
