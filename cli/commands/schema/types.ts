import { pullSchemas } from "../../../lib/cluster/pull_schemas.ts";
import { InputError } from "../../../lib/core/errors.ts";
import { WRITE_TIMEOUT } from "../../../lib/core/options.ts";
import { generateKinds } from "../../../lib/kinds/generate_kinds.ts";
import { loadManifests } from "../../../lib/manifests/load_manifests.ts";
import { loadSchemas, type Schemas } from "../../../lib/validation/schema_file.ts";
import { type Command, defineCommand } from "../../command.ts";
import { CLUSTER_FLAGS, FILE_FLAGS, TIMEOUT_FLAGS } from "../../flags.ts";
import { printWarnings } from "../../progress.ts";
import { connectWith } from "../../session.ts";
import { printText } from "../../terminal.ts";

const { namespace: _, ...CONNECTION_FLAGS } = CLUSTER_FLAGS;

const command: Command = defineCommand({
  summary: "Print a TypeScript module of typed kinds, from CRDs, saved schemas or the cluster",
  usage: "[-f PATH...] [--schemas FILE] [FLAGS]",
  examples: [
    "keelson schema types -f crds/ > kinds.ts",
    "keelson schema types --context production > kinds.ts",
  ],
  flags: {
    ...FILE_FLAGS,
    schemas: { value: "FILE", help: "What keelson schema pull saved: a file, a URL or -" },
    ...TIMEOUT_FLAGS,
    ...CONNECTION_FLAGS,
  },
  async run(flags): Promise<void> {
    const { filename, recursive } = flags;
    if (flags.schemas === "-" && filename?.includes("-")) {
      throw new InputError("Standard input can be read only once; give - to -f or to --schemas");
    }
    const manifests = filename ? await loadManifests(filename, { recursive }) : [];
    let schemas: Schemas | undefined;
    if (flags.schemas !== undefined) schemas = await loadSchemas(flags.schemas);
    else if (!filename) {
      using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
      schemas = await pullSchemas(cluster, { descriptions: true, onEvent: printWarnings });
    }
    printText(generateKinds(manifests, { schemas }).trimEnd());
  },
});
export default command;
