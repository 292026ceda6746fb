import { schedulerPolicy } from "../../../lib/scheduler/defaults.ts";
import { schedulerPolicyFromFacts } from "../../../lib/scheduler/facts.ts";
import { type Command, defineCommand } from "../../command.ts";
import { printData } from "../../print_data.ts";
import { OUTPUT_FLAGS, readRelease, RELEASE_FLAGS, RELEASE_USAGE } from "./flags.ts";
import { withFacts } from "./input.ts";

const command: Command = defineCommand({
  summary: "Print the default scheduler Policy of an OpenShift release",
  usage: RELEASE_USAGE,
  examples: [
    "keelson scheduler policy --deployment-type origin --version 3.11 -o json > scheduler.json",
    "keelson scheduler policy --facts master.json | keelson scheduler convert --drop Region",
  ],
  flags: {
    ...RELEASE_FLAGS,
    regions: { help: "With --regions=false, leave out the predicate Region" },
    ...OUTPUT_FLAGS,
  },
  async run(flags): Promise<void> {
    const release = readRelease(flags);
    const options = { zonesEnabled: flags.zones, regionsEnabled: flags.regions };
    const policy = typeof release === "string"
      ? await withFacts(release, (variables) => schedulerPolicyFromFacts(variables, options))
      : schedulerPolicy({ ...release, ...options });
    printData(policy, flags.output);
  },
});
export default command;
