import { InputError } from "../../lib/core/errors.ts";
import { scale } from "../../lib/operations/scale.ts";
import { APPLY_FLAGS, dataKinds } from "../apply_flags.ts";
import { type Command, defineCommand } from "../command.ts";
import { readFilesOrTargets } from "../input.ts";
import { writeToCluster } from "../session.ts";
import { rolloutOptions, WORKLOAD_FLAGS } from "./operations/flags.ts";

const command: Command = defineCommand({
  summary: "Set the replicas of workloads, or the parallelism of Jobs",
  usage: "(KIND/NAME... | KIND -l LABELS | -f PATH...) --replicas COUNT [FLAGS]",
  positionals: true,
  examples: [
    "keelson scale deploy/web --replicas 3 --wait",
    "keelson scale deploy,sts -l tier=batch --replicas 0",
  ],
  flags: {
    replicas: { value: "COUNT", integer: true, help: "The wanted count" },
    "current-replicas": { value: "COUNT", integer: true, help: "Scale only from this count" },
    "allow-data-loss": APPLY_FLAGS["allow-data-loss"],
    ...WORKLOAD_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const { replicas, "current-replicas": currentReplicas } = flags;
    if (replicas === undefined) throw new InputError("Give the wanted count with --replicas");
    await writeToCluster(flags, async (cluster, common) => {
      const targets = await readFilesOrTargets(cluster, flags, words);
      return await scale(cluster, targets, replicas, {
        ...common,
        ...rolloutOptions(flags),
        currentReplicas,
        allowDataLoss: dataKinds(flags["allow-data-loss"]),
      });
    });
  },
});
export default command;
