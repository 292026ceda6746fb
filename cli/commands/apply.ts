import { apply } from "../../lib/apply/apply.ts";
import { APPLY_FLAGS, applyOptions } from "../apply_flags.ts";
import { type Command, defineCommand } from "../command.ts";
import { CLUSTER_WRITE_FLAGS } from "../flags.ts";
import { GOAL_FLAGS } from "../goal_flags.ts";
import { readFiles } from "../input.ts";
import { writeToCluster } from "../session.ts";

const command: Command = defineCommand({
  summary: "Make the cluster hold the objects in some manifests",
  usage: "-f PATH... [FLAGS]",
  examples: [
    "keelson apply -f deploy/ --wait",
    "keelson apply -f deploy/ -n shop --create-namespace --prune shop --atomic",
    "keelson apply -f app.yaml -n shop --server-side --dry-run",
  ],
  flags: {
    ...APPLY_FLAGS,
    wait: { help: "Wait until every object is ready, or meets --for" },
    atomic: { help: "Wait, and on a failure, a timeout or a signal put back what the run changed" },
    ...GOAL_FLAGS,
    diff: { help: "Print each change as a unified diff" },
    ...CLUSTER_WRITE_FLAGS,
  },
  async run(flags): Promise<void> {
    const { atomic, timeout } = flags;
    const wait = flags.wait ?? (atomic || flags.for !== undefined);
    const options = {
      ...applyOptions(flags),
      atomic,
      wait: wait &&
        await (await import("../../lib/wait/parse_goal.ts")).parseGoal(flags.for ?? "ready"),
      stuckTimeout: flags["stuck-timeout"],
      quoteLogs: !flags["no-logs"],
      // The connection bounds the run, but the time for a revert follows from this.
      ...atomic && { timeout },
    };
    await writeToCluster(
      flags,
      async (cluster, common) =>
        apply(cluster, await readFiles(cluster, flags), { ...common, ...options }),
    );
  },
});
export default command;
