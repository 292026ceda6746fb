import type { label } from "../../../lib/operations/label.ts";
import { type Command, defineCommand } from "../../command.ts";
import { readFilesOrTargets } from "../../input.ts";
import { writeToCluster } from "../../session.ts";
import { rolloutOptions, WORKLOAD_FLAGS } from "./flags.ts";
import { readChanges } from "./read_changes.ts";

/** The command for `label` or `annotate`, which differ only in what they call. */
export function metadataCommand(call: typeof label, summary: string, examples: string[]): Command {
  return defineCommand({
    summary,
    usage: "(KIND/NAME... | KIND -l LABELS | -f PATH...) (KEY=VALUE | KEY-)... [FLAGS]",
    positionals: true,
    examples,
    flags: {
      overwrite: { help: "With --overwrite=false, refuse to change a key's value" },
      ...WORKLOAD_FLAGS,
    },
    async run(flags, words): Promise<void> {
      const { names, changes } = readChanges(words, "KEY=VALUE or KEY-");
      const own = { ...rolloutOptions(flags), overwrite: flags.overwrite };
      await writeToCluster(flags, async (cluster, common) => {
        const targets = await readFilesOrTargets(cluster, flags, names);
        return await call(cluster, targets, changes, { ...common, ...own });
      });
    },
  });
}
