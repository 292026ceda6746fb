import { formatRef } from "../../../lib/core/ref.ts";
import type { NodePoolResult } from "../../../lib/gke/types.ts";
import { type Command, defineCommand, EXIT } from "../../command.ts";
import { REPORT_FLAGS } from "../../flags.ts";
import { printAside } from "../../terminal.ts";
import { applyFiles, POOL_FILE_FLAGS } from "./files.ts";
import { GKE_FLAGS, POOL_TIMEOUT_FLAGS, writeToGke } from "./session.ts";

const command: Command = defineCommand({
  summary: "Show what nodepool apply would change; exit 1 if anything would",
  usage: "-f PATH... --cluster NAME --location NAME [FLAGS]",
  examples: [
    "keelson nodepool diff -f pools.yaml --cluster main --region us-east1 || echo drifted",
  ],
  flags: { ...POOL_FILE_FLAGS, ...POOL_TIMEOUT_FLAGS, ...REPORT_FLAGS, ...GKE_FLAGS },
  async run(flags): Promise<number> {
    // A difference that takes a re-creation is one to show, not to refuse.
    const { changed, results } = await writeToGke(
      { ...flags, "dry-run": "server", diff: true },
      (gke, common) => applyFiles(gke, flags.filename, { ...common, recreate: true }),
    );
    if (!flags.output) printAside(results.flatMap(stepLines));
    return changed ? EXIT.differs : EXIT.done;
  },
});
export default command;

function stepLines({ ref, steps }: NodePoolResult): string[] {
  return steps.map(({ call, summary }) =>
    `${formatRef(ref)}: ${summary}${
      call === "recreate" ? " (needs --recreate; nodepool replace has no outage)" : ""
    }`
  );
}
