import { schedulerPriorities } from "../../../lib/scheduler/defaults.ts";
import { schedulerPrioritiesFromFacts } from "../../../lib/scheduler/facts.ts";
import { type Command, defineCommand } from "../../command.ts";
import { printData } from "../../print_data.ts";
import { OUTPUT_FLAGS, readRelease, RELEASE_FLAGS, RELEASE_USAGE } from "./flags.ts";
import { withFacts } from "./input.ts";

const command: Command = defineCommand({
  summary: "Print the default scheduler priorities of an OpenShift release",
  usage: RELEASE_USAGE,
  examples: [
    "keelson scheduler priorities --deployment-type origin --version 3.11",
    "keelson scheduler priorities --facts master.json --zones=false -o json",
  ],
  flags: { ...RELEASE_FLAGS, ...OUTPUT_FLAGS },
  async run(flags): Promise<void> {
    const release = readRelease(flags);
    const options = { zonesEnabled: flags.zones };
    const priorities = typeof release === "string"
      ? await withFacts(release, (variables) => schedulerPrioritiesFromFacts(variables, options))
      : schedulerPriorities({ ...release, ...options });
    printData(priorities, flags.output);
  },
});
export default command;
