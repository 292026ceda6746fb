import { rollback } from "../../lib/operations/rollback.ts";
import { type Command, defineCommand } from "../command.ts";
import { readFilesOrTargets } from "../input.ts";
import { writeToCluster } from "../session.ts";
import { rolloutOptions, WORKLOAD_FLAGS } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Return Deployments, DaemonSets or StatefulSets to an earlier revision",
  usage: "(KIND/NAME... | KIND -l LABELS | -f PATH...) [FLAGS]",
  positionals: true,
  examples: ["keelson rollback deploy/web --wait", "keelson rollback sts/db --to-revision 3"],
  flags: {
    "to-revision": {
      value: "NUMBER",
      integer: true,
      help: "The revision (default the previous one)",
    },
    ...WORKLOAD_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const toRevision = flags["to-revision"];
    await writeToCluster(flags, async (cluster, common) => {
      const targets = await readFilesOrTargets(cluster, flags, words);
      return await rollback(cluster, targets, {
        ...common,
        ...rolloutOptions(flags),
        toRevision,
      });
    });
  },
});
export default command;
