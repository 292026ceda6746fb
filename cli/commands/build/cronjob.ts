import { InputError } from "../../../lib/core/errors.ts";
import { buildCronJob } from "../../../lib/builders/cron_job/build_cron_job.ts";
import { toYaml } from "../../../lib/manifests/yaml.ts";
import { BUILD_FLAGS } from "../../build_flags.ts";
import { type Command, defineCommand } from "../../command.ts";
import { readPairs } from "../../input.ts";
import { printData } from "../../print_data.ts";
import { printText } from "../../terminal.ts";

const command: Command = defineCommand({
  summary: "Print the objects that run a script in the cluster on a schedule",
  usage: "NAME --script FILE --schedule TEXT [--allow VERBS:KINDS]... [FLAGS]",
  positionals: true,
  examples: [
    "keelson build cronjob tidy --script tidy.ts --schedule @hourly --allow list,delete:pods | keelson apply -f -",
    "keelson build cronjob backup --script backup.ts --schedule '0 3 * * *' --claim dumps:/dumps --env DB=shop --limits memory=1Gi",
  ],
  flags: {
    script: { value: "FILE", help: "The script, which is bundled with what it imports" },
    schedule: { value: "TEXT", help: "When to run, such as '30 2 * * *' or @hourly" },
    allow: {
      value: "VERBS:KINDS",
      multiple: true,
      help: "What the script may do, such as get,list:pods,deploy",
    },
    "time-zone": { value: "ZONE", help: "For the schedule and the script, such as Europe/Paris" },
    deadline: { value: "DURATION", help: "Stop a run after this long (default 1h)" },
    secret: { value: "NAME", multiple: true, help: "A Secret whose keys become variables" },
    "from-file": {
      ...BUILD_FLAGS["from-file"],
      help: "A file, or a folder's files, to put beside the script",
    },
    env: { value: "KEY=VALUE", multiple: true, help: "A plain variable" },
    claim: { value: "CLAIM:/PATH[:ro]", multiple: true, help: "Mount a PersistentVolumeClaim" },
    requests: {
      value: "AMOUNTS",
      multiple: true,
      help: "To ask for (default cpu=100m,memory=128Mi)",
    },
    limits: { value: "AMOUNTS", multiple: true, help: "The most to use (default memory=512Mi)" },
    "run-as": {
      value: "UID",
      help: "The pod's user, or cluster to have one assigned (default 1993)",
    },
    image: { value: "IMAGE", help: "An image with deno; with no --script, one that does the work" },
    namespace: BUILD_FLAGS.namespace,
    output: BUILD_FLAGS.output,
  },
  async run(flags, [name, ...others]): Promise<void> {
    if (name === undefined || others.length > 0 || flags.schedule === undefined) {
      throw new InputError("Give one name, and a --schedule in quotes, such as '30 2 * * *'");
    }
    const items = await buildCronJob({
      name,
      schedule: flags.schedule,
      script: flags.script,
      allow: flags.allow,
      namespace: flags.namespace,
      timeZone: flags["time-zone"],
      deadline: flags.deadline,
      secrets: flags.secret,
      files: flags["from-file"]?.flatMap((paths) => paths.split(",")),
      env: readPairs("--env", flags.env),
      claims: flags.claim,
      resources: {
        requests: readAmounts("--requests", flags.requests),
        limits: readAmounts("--limits", flags.limits),
      },
      runAs: readUser(flags["run-as"]),
      image: flags.image,
    });
    if (flags.output === "json") printData({ apiVersion: "v1", kind: "List", items }, "json");
    else printText(items.map((item) => toYaml(item)).join("---\n").trimEnd());
  },
});
export default command;

function readAmounts(
  flag: string,
  values: string[] | undefined,
): Record<string, string> | undefined {
  return readPairs(flag, values?.flatMap((amounts) => amounts.split(",")));
}

function readUser(text: string | undefined): number | "cluster" | undefined {
  if (text === undefined || text === "cluster") return text;
  if (/^\d+$/.test(text)) return Number(text);
  throw new InputError(`Cannot use --run-as "${text}": expected a user id, or cluster`);
}
