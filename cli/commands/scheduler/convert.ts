import { InputError } from "../../../lib/core/errors.ts";
import type { Fields } from "../../../lib/core/object.ts";
import {
  convertSchedulerPolicy,
  type SchedulerConversion,
} from "../../../lib/scheduler/convert.ts";
import { PROFILE_NAMES, schedulerProfile } from "../../../lib/scheduler/configuration.ts";
import { type Command, defineCommand } from "../../command.ts";
import { readPairs } from "../../input.ts";
import { printData } from "../../print_data.ts";
import { printWarning } from "../../terminal.ts";
import { OUTPUT_FLAGS } from "./flags.ts";
import { withPolicy } from "./input.ts";

const command: Command = defineCommand({
  summary: "Turn a scheduler Policy or an OpenShift 4 profile into a KubeSchedulerConfiguration",
  usage: "[-f PATH | --profile NAME] [FLAGS]",
  examples: [
    "keelson scheduler convert -f scheduler.json --rename-label zone=topology.kubernetes.io/zone",
    "oc get configmap scheduler-policy -n openshift-config -o yaml | keelson scheduler convert",
    "keelson scheduler convert --profile HighNodeUtilization",
  ],
  flags: {
    filename: {
      short: "f",
      value: "PATH",
      // So that a second file is refused, and does not silently take the place of the first.
      multiple: true,
      help: "The file or URL of one Policy, or of its ConfigMap (default standard input)",
    },
    profile: { value: "NAME", choices: PROFILE_NAMES, help: "A profile, in place of a Policy" },
    "rename-label": {
      value: "OLD=NEW",
      multiple: true,
      help: "What today's nodes call a label of the Policy",
    },
    drop: { value: "NAME", multiple: true, help: "A predicate with no equivalent that may go" },
    "skip-unknown": { help: "Leave out a custom predicate or priority, with a warning" },
    "scheduler-name": { value: "NAME", help: "The scheduler's name (default default-scheduler)" },
    "scheduler-kubeconfig": { value: "PATH", help: "Where the scheduler will find its kubeconfig" },
    ...OUTPUT_FLAGS,
  },
  async run(flags): Promise<void> {
    const { filename, profile, "rename-label": renames, "skip-unknown": skipUnknown } = flags;
    const options = {
      schedulerName: flags["scheduler-name"],
      kubeconfig: flags["scheduler-kubeconfig"],
    };
    if (profile) {
      if (filename || renames) {
        throw new InputError("A profile takes neither -f nor --rename-label");
      }
      return void printData(schedulerProfile(profile, options), flags.output);
    }
    const [source = "-", ...others] = filename ?? [];
    if (others.length > 0 || (!filename && Deno.stdin.isTerminal())) {
      throw new InputError("Give one Policy, with -f or on standard input, or else a --profile");
    }
    const renameLabels = readPairs("--rename-label", renames);
    const convert = (policy: Fields): SchedulerConversion =>
      convertSchedulerPolicy(policy, { ...options, renameLabels, skipUnknown, drop: flags.drop });
    // A wrong flag must not be blamed on the file.
    convert({ kind: "Policy" });
    const { config, warnings } = await withPolicy(source, convert);
    printData(config, flags.output);
    for (const warning of warnings) printWarning(warning);
  },
});
export default command;
