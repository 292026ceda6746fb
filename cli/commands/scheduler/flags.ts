import { InputError } from "../../../lib/core/errors.ts";
import type { OpenShiftRelease } from "../../../lib/scheduler/defaults.ts";
import { DEPLOYMENT_TYPES } from "../../../lib/scheduler/releases.ts";
import type { Flags, FlagValues } from "../../command.ts";

export const RELEASE_USAGE = "(--deployment-type TYPE --version VERSION | --facts PATH) [FLAGS]";

export const RELEASE_FLAGS = {
  "deployment-type": { value: "TYPE", choices: DEPLOYMENT_TYPES, help: "Which OpenShift" },
  version: { value: "VERSION", help: "Its release, such as 3.11, v3.6.173 or latest" },
  facts: {
    value: "PATH",
    help: "A master's Ansible variables as JSON or YAML, or - for standard input",
  },
  zones: { help: "With --zones=false, leave out the priority Zone" },
} as const satisfies Flags;

export const OUTPUT_FLAGS = {
  output: { short: "o", choices: ["json", "yaml"], help: "Print in this form (default yaml)" },
} as const satisfies Flags;

/** The release that the flags name, or else the file of facts that does. */
export function readRelease(flags: FlagValues<typeof RELEASE_FLAGS>): OpenShiftRelease | string {
  const { "deployment-type": deploymentType, version, facts } = flags;
  if (facts && !deploymentType && !version) return facts;
  if (!facts && deploymentType && version) return { deploymentType, version };
  throw new InputError("Give either --deployment-type and --version, or --facts");
}
