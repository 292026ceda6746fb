import { apply } from "../../lib/apply/apply.ts";
import { APPLY_FLAGS, applyOptions } from "../apply_flags.ts";
import { type Command, defineCommand, EXIT } from "../command.ts";
import { CLUSTER_FLAGS, REPORT_FLAGS, TIMEOUT_FLAGS } from "../flags.ts";
import { readFiles } from "../input.ts";
import { writeToCluster } from "../session.ts";

const command: Command = defineCommand({
  summary: "Show what apply would change; exit 1 if anything would",
  usage: "-f PATH... [FLAGS]",
  examples: ["keelson diff -f deploy/", "keelson diff -f deploy/ -q || echo drifted"],
  flags: { ...APPLY_FLAGS, ...TIMEOUT_FLAGS, ...REPORT_FLAGS, ...CLUSTER_FLAGS },
  async run(flags): Promise<number> {
    const options = { ...applyOptions(flags), continueOnError: flags["continue-on-error"] ?? true };
    const { changed } = await writeToCluster(
      { ...flags, "dry-run": "server", diff: true },
      async (cluster, common) =>
        apply(cluster, await readFiles(cluster, flags), { ...options, ...common }),
    );
    return changed ? EXIT.differs : EXIT.done;
  },
});
export default command;
