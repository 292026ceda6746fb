import { InputError } from "../../lib/core/errors.ts";
import type { Fields } from "../../lib/core/object.ts";
import { parseDocuments } from "../../lib/manifests/documents.ts";
import { readText } from "../../lib/manifests/read_text.ts";
import { patch } from "../../lib/operations/patch.ts";
import { APPLY_FLAGS, dataKinds } from "../apply_flags.ts";
import { type Command, defineCommand } from "../command.ts";
import { BODY_FLAGS, CLUSTER_WRITE_FLAGS, validation } from "../flags.ts";
import { readTarget } from "../input.ts";
import { writeToCluster } from "../session.ts";

const command: Command = defineCommand({
  summary: "Change some fields of one object",
  usage: "KIND/NAME (-p PATCH | --patch-file PATH) [FLAGS]",
  positionals: true,
  examples: [
    `keelson patch cronjob/backup -p '{"spec":{"suspend":true}}'`,
    `keelson patch deploy/web --type json -p '[{"op":"remove","path":"/spec/paused"}]'`,
  ],
  flags: {
    patch: { short: "p", value: "PATCH", help: "The patch, as JSON or YAML" },
    "patch-file": { value: "PATH", help: "A file that holds the patch, or - for standard input" },
    type: {
      choices: ["merge", "strategic", "json"],
      help: "How to merge (default merge); needed if the patch holds a list of maps",
    },
    subresource: {
      choices: ["status", "scale", "resize", "ephemeralcontainers"],
      help: "Patch this part of the object",
    },
    "allow-data-loss": APPLY_FLAGS["allow-data-loss"],
    ...BODY_FLAGS,
    diff: { help: "Print the change as a unified diff" },
    ...CLUSTER_WRITE_FLAGS,
  },
  async run(flags, words): Promise<void> {
    const { patch: inline, "patch-file": file } = flags;
    if ((inline === undefined) === (file === undefined)) {
      throw new InputError("Give the patch with either -p or --patch-file");
    }
    await writeToCluster(flags, async (cluster, common) => {
      const text = inline ?? await readText(file ?? "-", { signal: cluster.signal });
      const [body, ...others] = parseDocuments(text, file ?? "--patch");
      if (!body || others.length > 0) throw new InputError("Expected a patch of one document");
      return await patch(cluster, readTarget(words), body.value as Fields, {
        ...common,
        type: flags.type,
        subresource: flags.subresource,
        allowDataLoss: dataKinds(flags["allow-data-loss"]),
        validate: validation(flags.validate),
        fieldManager: flags["field-manager"],
      });
    });
  },
});
export default command;
