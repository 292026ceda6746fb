import { InputError } from "../../lib/core/errors.ts";
import { release } from "../../lib/release/release.ts";
import { type Command, defineCommand } from "../command.ts";
import { CLUSTER_FLAGS, DEFAULTS_FLAGS, FILE_FLAGS, WRITE_FLAGS } from "../flags.ts";
import { readFiles } from "../input.ts";
import { RELEASE_FLAGS, releaseOptions, STRATEGY_FLAGS } from "../release_flags.ts";
import { writeToCluster } from "../session.ts";

const command: Command = defineCommand({
  summary: "Deploy manifests or a Helm chart so that they work, or put everything back",
  usage: "[NAMESPACE/]NAME (-f PATH... | --chart CHART) [FLAGS] [-- HELM_ARGS]",
  positionals: true,
  examples: [
    "keelson release shop -f deploy/ -n shop",
    "keelson release shop -f deploy/ -n shop --dry-run",
    "keelson release db --chart ./postgres -n shop --values prod.yaml -- --set replicas=3",
    "keelson release db --chart ./postgres -n shop --values prod.yaml --from-helm",
  ],
  flags: {
    ...FILE_FLAGS,
    chart: { value: "CHART", help: "Render this chart with your own helm" },
    values: { value: "PATH", multiple: true, help: "With --chart, a file of values" },
    "from-helm": { help: "Take over Helm's release of this name" },
    diff: { help: "Print each change as a unified diff (default with --dry-run)" },
    ...RELEASE_FLAGS,
    ...STRATEGY_FLAGS,
    ...DEFAULTS_FLAGS,
    ...WRITE_FLAGS,
    output: { ...WRITE_FLAGS.output, choices: [...WRITE_FLAGS.output.choices, "markdown"] },
    ...CLUSTER_FLAGS,
  },
  async run(flags, [name, ...args]): Promise<void> {
    const { chart, values, namespace } = flags;
    if (name === undefined) throw new InputError("Name the release: keelson release NAME -f PATH");
    if (chart !== undefined && flags.filename) {
      throw new InputError("Give either -f or --chart: a chart's values go with --values");
    }
    if (chart === undefined && (values || args.length > 0)) {
      throw new InputError("Values and Helm's arguments need --chart. Put -f before each manifest");
    }
    const isPreview = flags["dry-run"] === "server";
    const options = {
      ...releaseOptions(flags),
      appendHash: flags["append-hash"],
      fromHelm: flags["from-helm"],
    };
    await writeToCluster(
      { diff: isPreview, plan: isPreview, ...flags },
      async (cluster, common) => {
        const objects = chart === undefined
          ? await readFiles(cluster, flags)
          : await (await import("../../lib/release/load_chart.ts"))
            .loadChart(cluster, name, chart, {
              namespace,
              values,
              args,
              timeout: Infinity,
              onEvent: common.onEvent,
            });
        return await release(cluster, name, objects, { ...common, ...options });
      },
    );
  },
});
export default command;
