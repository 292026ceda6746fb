import { pullSchemas } from "../../../lib/cluster/pull_schemas.ts";
import { InputError } from "../../../lib/core/errors.ts";
import { WRITE_TIMEOUT } from "../../../lib/core/options.ts";
import { formatSchemas, saveSchemas } from "../../../lib/validation/schema_file.ts";
import { type Command, defineCommand } from "../../command.ts";
import { CLUSTER_FLAGS, TIMEOUT_FLAGS } from "../../flags.ts";
import { printWarnings } from "../../progress.ts";
import { connectWith } from "../../session.ts";
import { printAside, printText } from "../../terminal.ts";

const { kubeconfig, context } = CLUSTER_FLAGS;

const command: Command = defineCommand({
  summary: "Save a cluster's schemas, for validating with no cluster",
  usage: "[FILE] [FLAGS]",
  positionals: true,
  examples: [
    "keelson schema pull schemas.json --context production",
    "keelson schema pull | keelson validate -f deploy/ --schemas -",
  ],
  flags: {
    descriptions: { help: "Keep the descriptions too, for keelson schema types" },
    quiet: { short: "q", help: "Print only warnings and failures" },
    ...TIMEOUT_FLAGS,
    kubeconfig,
    context,
  },
  async run(flags, [file = "-", ...others]): Promise<void> {
    if (others.length > 0) throw new InputError("Name one file, as in schemas.json");
    using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
    const { descriptions } = flags;
    const schemas = await pullSchemas(cluster, { descriptions, onEvent: printWarnings });
    if (file === "-") return void printText(formatSchemas(schemas));
    await saveSchemas(file, schemas);
    if (flags.quiet) return;
    const count = Object.values(schemas.kinds).flatMap(Object.keys).length;
    printAside(`Saved ${count} kinds of Kubernetes ${schemas.kubernetesVersion} to ${file}`);
  },
});
export default command;
