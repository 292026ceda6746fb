import { apply } from "../../lib/apply/apply.ts";
import { ReportError } from "../../lib/core/result.ts";
import { APPLY_FLAGS, applyOptions } from "../apply_flags.ts";
import { type Command, defineCommand, EXIT } from "../command.ts";
import { failureLines } from "../failure.ts";
import { CLUSTER_FLAGS, REPORT_FLAGS, TIMEOUT_FLAGS } from "../flags.ts";
import { readFiles } from "../input.ts";
import { writeToCluster } from "../session.ts";
import { print } from "../terminal.ts";

const LONGEST_REFUSAL = 5000;

const command: Command = defineCommand({
  summary: "Show what apply would change; exit 1 if anything would",
  usage: "-f PATH... [FLAGS]",
  examples: [
    "keelson diff -f deploy/",
    "keelson diff -f deploy/ --prune shop -o markdown > comment.md",
    "keelson diff -f deploy/ --strategy replace -q || echo drifted",
  ],
  flags: {
    ...APPLY_FLAGS,
    ...TIMEOUT_FLAGS,
    ...REPORT_FLAGS,
    output: { ...REPORT_FLAGS.output, choices: [...REPORT_FLAGS.output.choices, "markdown"] },
    ...CLUSTER_FLAGS,
  },
  async run(flags): Promise<number> {
    const options = { ...applyOptions(flags), continueOnError: flags["continue-on-error"] ?? true };
    const { changed } = await writeToCluster(
      { ...flags, "dry-run": "server", diff: true },
      async (cluster, common) =>
        apply(cluster, await readFiles(cluster, flags), { ...options, ...common }),
    ).catch(async (error) => {
      if (flags.output === "markdown") await printRefusal(error);
      throw error;
    });
    return changed ? EXIT.differs : EXIT.done;
  },
});
export default command;

/** A failure that no object's result holds must be in the comment too, or it would read as clean. */
async function printRefusal(error: unknown): Promise<void> {
  if (error instanceof ReportError && error.report.results.some((result) => result.error)) return;
  const { codeBlock } = await import("../../lib/report/format_report.ts");
  const lines = failureLines(error).join("\n").slice(0, LONGEST_REFUSAL).split("\n");
  print(["", "**This change cannot be previewed**", "", ...codeBlock("text", lines)]);
}
