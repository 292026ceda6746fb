import type { Target } from "../../lib/cluster/target.ts";
import { InputError } from "../../lib/core/errors.ts";
import { followLogs, type LogOptions, readLogs } from "../../lib/containers/logs.ts";
import { type Command, defineCommand } from "../command.ts";
import { ALL_NAMESPACES_FLAGS, CLUSTER_FLAGS, SELECTOR_FLAGS } from "../flags.ts";
import { GOAL_FLAGS } from "../goal_flags.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { waitForReader } from "../terminal.ts";
import { printLogs } from "./operations/print_logs.ts";

const command: Command = defineCommand({
  summary: "Print or follow the logs of a pod, a workload or matching pods",
  usage: "(POD | KIND/NAME | -l LABELS) [FLAGS]",
  positionals: true,
  examples: [
    "keelson logs job/migrate",
    "keelson logs cronjob/backup",
    "keelson logs -l app=web --since 10m -f --prefix",
  ],
  flags: {
    ...SELECTOR_FLAGS,
    ...ALL_NAMESPACES_FLAGS,
    container: { short: "c", value: "NAME", help: "The container (default the pod's default)" },
    "all-containers": { help: "Every container, init containers included" },
    follow: { short: "f", help: "Keep printing, through restarts, until the containers end" },
    tail: {
      value: "LINES",
      integer: true,
      minusOneForAll: true,
      help: "Only each container's latest lines, or -1 for all",
    },
    since: { value: "DURATION", help: "Only lines newer than this, such as 10m" },
    "since-time": { value: "TIME", help: "Only lines after this RFC 3339 time" },
    previous: { short: "p", help: "The run before the container's last restart" },
    timestamps: { help: "Start each line with its time" },
    prefix: { help: "Name each line's pod and container (default if several, unless following)" },
    timeout: { value: "DURATION", help: "When to give up (default 5m, or never when following)" },
    "stuck-timeout": GOAL_FLAGS["stuck-timeout"],
    ...CLUSTER_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const { selector: labelSelector, "since-time": sinceTime } = flags;
    if (words.length !== (labelSelector ? 0 : 1)) {
      throw new InputError(
        "Name one pod or workload, as in web-0 or deploy/web, or select pods with -l; -c names a container",
      );
    }
    if (flags.since && sinceTime) throw new InputError("Give either --since or --since-time");
    const target: Target = words[0] ?? { apiVersion: "v1", kind: "Pod", labelSelector };
    const options: LogOptions = {
      namespace: flags.namespace,
      container: flags.container,
      allContainers: flags["all-containers"],
      allNamespaces: flags["all-namespaces"],
      tail: flags.tail,
      since: sinceTime ? readTime(sinceTime) : flags.since,
      previous: flags.previous,
      timestamps: flags.timestamps,
      timeout: flags.timeout,
      stuckTimeout: flags["stuck-timeout"],
      onEvent: printWarnings,
    };
    using cluster = await connectWith(flags);
    if (!flags.follow) {
      return void printLogs(await readLogs(cluster, target, options), flags.prefix);
    }
    for await (const line of followLogs(cluster, target, options)) {
      if (!printLogs([line], flags.prefix)) return;
      await waitForReader(cluster.signal);
    }
  },
});
export default command;

/** `Date` alone would take "5" for May 2001, and a time with no offset for local time. */
function readTime(text: string): Date {
  try {
    return new Date(Temporal.Instant.from(text).epochMilliseconds);
  } catch {
    throw new InputError(
      `Cannot use --since-time "${text}": expected a time such as 2030-01-02T15:04:05Z`,
    );
  }
}
