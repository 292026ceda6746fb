import { remove } from "../../lib/apply/remove.ts";
import { type Command, defineCommand } from "../command.ts";
import { CLUSTER_WRITE_FLAGS, DEFAULTS_FLAGS, FILE_FLAGS, SELECTION_FLAGS } from "../flags.ts";
import { readFilesOrTargets } from "../input.ts";
import { writeToCluster } from "../session.ts";

const POLICIES = { background: "Background", foreground: "Foreground", orphan: "Orphan" } as const;

const command: Command = defineCommand({
  summary: "Delete objects, and wait until they are gone",
  usage: "(-f PATH... | KIND/NAME... | KIND -l LABELS) [FLAGS]",
  positionals: true,
  examples: ["keelson delete -f deploy/", "keelson delete jobs -l batch=nightly --wait=false"],
  flags: {
    ...FILE_FLAGS,
    ...SELECTION_FLAGS,
    all: { help: "Every object of the kind in the namespace" },
    cascade: {
      choices: ["background", "foreground", "orphan"],
      help: "What happens to the objects that it owns (default background)",
    },
    "grace-period": { value: "SECONDS", integer: true, help: "How long a pod gets to stop" },
    wait: { help: "With --wait=false, return once deletion has been asked for" },
    "continue-on-error": { help: "Go on to the later stages after a failure" },
    ...DEFAULTS_FLAGS,
    ...CLUSTER_WRITE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    await writeToCluster(
      flags,
      async (cluster, common) =>
        remove(cluster, await readFilesOrTargets(cluster, flags, words), {
          ...common,
          all: flags.all,
          propagationPolicy: flags.cascade && POLICIES[flags.cascade],
          gracePeriodSeconds: flags["grace-period"],
          wait: flags.wait ?? true,
          continueOnError: flags["continue-on-error"],
          appendHash: flags["append-hash"],
        }),
    );
  },
});
export default command;
