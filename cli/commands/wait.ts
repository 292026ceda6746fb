import { toMilliseconds } from "../../lib/core/duration.ts";
import { InputError } from "../../lib/core/errors.ts";
import type { KubeObject } from "../../lib/core/object.ts";
import { formatRef } from "../../lib/core/ref.ts";
import { parseGoal } from "../../lib/wait/parse_goal.ts";
import { LAST_READ_MS } from "../../lib/wait/wait_all.ts";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { type Command, defineCommand } from "../command.ts";
import { ALL_FLAGS, CLUSTER_FLAGS, FILE_FLAGS, REPORT_FLAGS, SELECTION_FLAGS } from "../flags.ts";
import { GOAL_FLAGS } from "../goal_flags.ts";
import { readFilesOrTargets } from "../input.ts";
import { printObjects } from "../print_objects.ts";
import { showProgress } from "../progress.ts";
import { connectWith } from "../session.ts";
import { print } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Wait until objects are ready, exist, are gone or meet a condition",
  usage: "(-f PATH... | KIND/NAME... | KIND [-l LABELS | --all]) [FLAGS]",
  positionals: true,
  examples: [
    "keelson wait deploy/web job/migrate --timeout 5m",
    "keelson wait pods -l app=old --for deleted",
    "keelson wait deploy --all -n shop",
    "keelson wait certificate/shop --for condition=Issuing=false",
  ],
  flags: {
    ...FILE_FLAGS,
    ...SELECTION_FLAGS,
    ...ALL_FLAGS,
    ...GOAL_FLAGS,
    timeout: { value: "DURATION", help: "How long to wait (default 2m); 0 looks once" },
    ...REPORT_FLAGS,
    ...CLUSTER_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const goal = await parseGoal(flags.for ?? "ready");
    if (flags.all && words.some((word, index) => index > 0 || word.includes("/"))) {
      throw new InputError("Give either names or --all, not both");
    }
    // Bounds reading the input too, and leaves a timeout of 0 the time for its one look.
    const timeoutMs = toMilliseconds(flags.timeout ?? "2m");
    using cluster = await connectWith(flags, Math.max(timeoutMs, LAST_READ_MS));
    // By name alone: an exported file may carry the uid of an object that is long gone.
    const targets = (await readFilesOrTargets(cluster, flags, words)).map((target) =>
      typeof target === "object" && "metadata" in target
        ? { ...target, metadata: { ...target.metadata, uid: undefined } }
        : target
    );
    let objects: KubeObject[];
    {
      using progress = showProgress(flags.quiet);
      const met = await waitFor(cluster, targets, {
        for: goal,
        namespace: flags.namespace,
        timeout: flags.timeout,
        stuckTimeout: flags["stuck-timeout"],
        allNamespaces: flags["all-namespaces"],
        quoteLogs: !flags["no-logs"],
        onEvent: progress.onEvent,
      });
      objects = [met ?? []].flat();
    }
    if (flags.output) printObjects(objects, flags.output);
    else if (!flags.quiet) {
      const word = typeof goal === "string" ? goal : "met";
      print(objects.map((object) => `${word}  ${formatRef(object)}`));
    }
  },
});
export default command;
