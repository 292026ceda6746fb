import { restart } from "../../lib/operations/restart.ts";
import { type Command, defineCommand } from "../command.ts";
import { readFilesOrTargets } from "../input.ts";
import { writeToCluster } from "../session.ts";
import { rolloutOptions, WORKLOAD_FLAGS } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Replace the pods of Deployments, DaemonSets or StatefulSets",
  usage: "(KIND/NAME... | KIND -l LABELS | -f PATH...) [FLAGS]",
  positionals: true,
  examples: ["keelson restart deploy/web --wait", "keelson restart deploy --all -n shop"],
  flags: WORKLOAD_FLAGS,
  async run(flags, words): Promise<void> {
    await writeToCluster(flags, async (cluster, common) => {
      const targets = await readFilesOrTargets(cluster, flags, words);
      return await restart(cluster, targets, { ...common, ...rolloutOptions(flags) });
    });
  },
});
export default command;
