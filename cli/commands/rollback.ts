import { InputError } from "../../lib/core/errors.ts";
import { rollback } from "../../lib/operations/rollback.ts";
import { type Command, defineCommand } from "../command.ts";
import { ALL_FLAGS, FILE_FLAGS, SELECTION_FLAGS } from "../flags.ts";
import { readFilesOrTargets, refuseBareName } from "../input.ts";
import { RELEASE_FLAGS, releaseOptions } from "../release_flags.ts";
import { writeToCluster } from "../session.ts";
import { rolloutOptions, WORKLOAD_FLAGS } from "./operations/flags.ts";

const ONLY_FOR_SETS = ["recreate", "allow-data-loss"];
const NOT_FOR_SETS = Object.keys({ ...FILE_FLAGS, ...SELECTION_FLAGS, ...ALL_FLAGS });

const command: Command = defineCommand({
  summary: "Return a release, or Deployments, DaemonSets or StatefulSets, to an earlier revision",
  usage: "(KIND/NAME... | KIND -l LABELS | -f PATH... | --set NAME) [FLAGS]",
  positionals: true,
  examples: [
    "keelson rollback --set shop -n shop",
    "keelson rollback deploy/web --wait",
    "keelson rollback sts/db --to-revision 3",
  ],
  flags: {
    "to-revision": {
      value: "NUMBER",
      integer: true,
      help: "The revision (default the previous one)",
    },
    set: { value: "[NAMESPACE/]NAME", help: "Release an earlier revision of this release again" },
    ...RELEASE_FLAGS,
    ...WORKLOAD_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const toRevision = flags["to-revision"];
    const { set } = flags;
    const misplaced = (set === undefined ? ONLY_FOR_SETS : NOT_FOR_SETS).find((name) =>
      name in flags
    );
    if (misplaced) {
      throw new InputError(
        `The flag --${misplaced} ${set === undefined ? "needs" : "cannot go with"} --set`,
      );
    }
    if (set !== undefined && (words.length > 0 || flags.wait === false)) {
      throw new InputError("The flag --set takes a whole release, and always waits for it");
    }
    refuseBareName(words, flags);
    await writeToCluster(flags, async (cluster, common) => {
      if (set !== undefined) {
        const { rollbackRelease } = await import("../../lib/release/history.ts");
        return await rollbackRelease(cluster, set, {
          ...common,
          ...releaseOptions(flags),
          toRevision,
        });
      }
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
