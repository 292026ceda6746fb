import { InputError } from "../../../lib/core/errors.ts";
import { setImage } from "../../../lib/operations/set_image.ts";
import { type Command, defineCommand } from "../../command.ts";
import { readFilesOrTargets } from "../../input.ts";
import { writeToCluster } from "../../session.ts";
import { rolloutOptions, WORKLOAD_FLAGS } from "../operations/flags.ts";
import { readChanges } from "../operations/read_changes.ts";

const command: Command = defineCommand({
  summary: "Change the images of containers",
  usage: "(KIND/NAME... | KIND -l LABELS | -f PATH...) CONTAINER=IMAGE... [FLAGS]",
  positionals: true,
  examples: [
    "keelson set image deploy/web app=registry.example/web:1.4 --wait",
    "keelson set image deploy,cronjob -l app=web '*=registry.example/web:1.4'",
  ],
  flags: WORKLOAD_FLAGS,
  async run(flags, words): Promise<void> {
    const { names, changes } = readChanges(words, "CONTAINER=IMAGE");
    if (Object.values(changes).includes(null)) {
      throw new InputError("An image cannot be removed: give CONTAINER=IMAGE");
    }
    const images = changes as Record<string, string>;
    await writeToCluster(flags, async (cluster, common) => {
      const targets = await readFilesOrTargets(cluster, flags, names);
      return await setImage(cluster, targets, images, { ...common, ...rolloutOptions(flags) });
    });
  },
});
export default command;
