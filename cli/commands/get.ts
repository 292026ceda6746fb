import type { Cluster } from "../../lib/cluster/cluster.ts";
import { get } from "../../lib/cluster/get.ts";
import { list, type ListOptions } from "../../lib/cluster/list.ts";
import { type Selection, toSelection } from "../../lib/cluster/target.ts";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { KeelsonError, listLines } from "../../lib/core/errors.ts";
import type { KubeObject } from "../../lib/core/object.ts";
import { WRITE_TIMEOUT } from "../../lib/core/options.ts";
import { type Command, defineCommand } from "../command.ts";
import { CLUSTER_FLAGS, FILE_FLAGS, SELECTION_FLAGS, TIMEOUT_FLAGS } from "../flags.ts";
import { readFilesOrTargets } from "../input.ts";
import { printObjects } from "../print_objects.ts";
import { connectWith } from "../session.ts";
import { printAside } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Print objects, or a table of how ready they are",
  usage: "(KIND [NAME...] | KIND/NAME... | -f PATH...) [FLAGS]",
  positionals: true,
  examples: ["keelson get deploy,pods -l app=web", "keelson get configmap/settings -o yaml"],
  flags: {
    ...FILE_FLAGS,
    ...SELECTION_FLAGS,
    "all-namespaces": { short: "A", help: "List in every namespace" },
    "ignore-not-found": { help: "Leave out a missing object, in place of failing" },
    output: { short: "o", choices: ["json", "yaml", "name"], help: "Print in this form" },
    ...TIMEOUT_FLAGS,
    ...CLUSTER_FLAGS,
  },
  async run(flags, words): Promise<void> {
    using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
    const targets = (await readFilesOrTargets(cluster, flags, words)).map(toSelection);
    const options = { namespace: flags.namespace, allNamespaces: flags["all-namespaces"] };
    const found = await mapConcurrently(targets, 8, (target) => read(cluster, target, options));
    const objects = found.flatMap((objects) => objects ?? []);
    const isOne = targets.length === 1 && targets[0]?.name !== undefined;

    if (objects[0]) printObjects(isOne ? objects[0] : objects, flags.output);
    else if (!isOne && flags.output) printObjects([], flags.output);
    else if (found.every(Boolean)) printAside("No objects found");

    const missing = targets.filter((_, i) => !found[i]);
    if (missing.length === 0 || flags["ignore-not-found"]) return;
    const lines = missing.map(({ kind, name }) => `There is no ${kind} named "${name}"`);
    throw new KeelsonError(listLines(`Could not find ${missing.length} objects`, lines));
  },
});
export default command;

function read(
  cluster: Cluster,
  target: Selection,
  options: ListOptions,
): Promise<KubeObject | KubeObject[] | undefined> {
  const { namespace, allNamespaces } = options;
  const isLookUp = target.name !== undefined && !allNamespaces;
  return isLookUp ? get(cluster, target, { namespace }) : list(cluster, target, options);
}
