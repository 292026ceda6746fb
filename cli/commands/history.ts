import { placeOfRecord } from "../../lib/apply/set/apply_set.ts";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import { list } from "../../lib/cluster/list.ts";
import { hasStatus, InputError } from "../../lib/core/errors.ts";
import type { Fields } from "../../lib/core/object.ts";
import { WRITE_TIMEOUT } from "../../lib/core/options.ts";
import { releaseHistory } from "../../lib/release/history.ts";
import { type Command, defineCommand } from "../command.ts";
import { ALL_NAMESPACES_FLAGS, CLUSTER_FLAGS, TIMEOUT_FLAGS } from "../flags.ts";
import { printData } from "../print_data.ts";
import { connectWith } from "../session.ts";
import { printAside, printWarning } from "../terminal.ts";
import { tablePrinter } from "./get/tables.ts";

const command: Command = defineCommand({
  summary: "List the revisions of a release or, with no name, the releases and sets",
  usage: "[[NAMESPACE/]NAME] [FLAGS]",
  positionals: true,
  examples: ["keelson history shop -n shop", "keelson history -A"],
  flags: {
    output: { short: "o", choices: ["json", "yaml"], help: "Print in this form" },
    ...ALL_NAMESPACES_FLAGS,
    ...TIMEOUT_FLAGS,
    ...CLUSTER_FLAGS,
  },
  async run(flags, [name, ...others]): Promise<void> {
    const { namespace, "all-namespaces": allNamespaces, output } = flags;
    if (others.length > 0 || (name !== undefined && allNamespaces)) {
      throw new InputError("Name one release, or none to list them");
    }
    using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
    const entries: Fields[] = name === undefined
      ? await readSets(cluster, allNamespaces)
      : await releaseHistory(cluster, name, { namespace });
    if (output) return void printData(entries, output);
    if (entries.length === 0) {
      printAside(name === undefined ? "No sets found" : "No revisions found");
    }
    tablePrinter()(entries.map(({ unreadable, ...entry }) => ({
      heading: Object.keys(entry).map((key) => key.replace("At", "").toUpperCase()),
      cells: Object.values(unreadable ? { ...entry, objects: null } : entry).map((value) =>
        String(Array.isArray(value) ? value.length : value ?? "-")
      ),
    })));
    for (const { unreadable } of entries) if (unreadable) printWarning(unreadable);
  },
});
export default command;

async function readSets(cluster: Cluster, allNamespaces?: boolean): Promise<Fields[]> {
  const records = {
    apiVersion: "v1",
    kind: "ConfigMap",
    labelSelector: "applyset.kubernetes.io/id",
  };
  const places = (await list(cluster, records, { allNamespaces })).flatMap((one) =>
    placeOfRecord(one) ?? []
  );
  const sets: Fields[] = [];
  for (const { namespace, name } of places) {
    const last = (await releaseHistory(cluster, `${namespace}/${name}`)
      .catch((error) => hasStatus(error, 403) ? [] : Promise.reject(error))).at(-1);
    sets.push({
      namespace,
      name,
      revision: last?.revision ?? null,
      releasedAt: last?.releasedAt ?? null,
    });
  }
  return sets;
}
