import type { Cluster } from "../../lib/cluster/cluster.ts";
import { expandCategory } from "../../lib/cluster/discovery.ts";
import { get } from "../../lib/cluster/get.ts";
import { list, type ListOptions } from "../../lib/cluster/list.ts";
import { resolveTarget, type Selection, toSelection } from "../../lib/cluster/target.ts";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { InputError, KeelsonError, listLines } from "../../lib/core/errors.ts";
import type { KubeObject, Manifest } from "../../lib/core/object.ts";
import { WRITE_TIMEOUT } from "../../lib/core/options.ts";
import { exportable } from "../../lib/merge/exportable.ts";
import { type Command, defineCommand, type Flags, type FlagValues } from "../command.ts";
import { ALL_NAMESPACES_FLAGS, CLUSTER_FLAGS, FILE_FLAGS, SELECTION_FLAGS } from "../flags.ts";
import { readFilesOrTargets } from "../input.ts";
import { printWarnings } from "../progress.ts";
import { connectWith } from "../session.ts";
import { printAside } from "../terminal.ts";
import { readRuns } from "./get/cron_jobs.ts";
import { type DataPrinter, dataPrinter } from "./get/data.ts";
import { follow } from "./get/follow.ts";
import { changedServerRows, readServerRows } from "./get/server_table.ts";
import { type Row, rowsOf, tablePrinter } from "./get/tables.ts";

const FLAGS = {
  ...FILE_FLAGS,
  ...SELECTION_FLAGS,
  ...ALL_NAMESPACES_FLAGS,
  set: { value: "[NAMESPACE/]NAME", help: "The members of this release or set" },
  "ignore-not-found": { help: "Leave out a missing object, in place of failing" },
  output: {
    short: "o",
    choices: ["json", "yaml", "name", "wide", "jsonpath=TEMPLATE"],
    help: "Print in this form",
  },
  "no-headers": { help: "Print a table without its heading" },
  export: { help: "Print manifests fit to apply elsewhere (default -o yaml)" },
  watch: { short: "w", help: "Go on to print each change, until stopped" },
  timeout: { value: "DURATION", help: "When to give up (default 5m, or never with -w)" },
  ...CLUSTER_FLAGS,
} as const satisfies Flags;

const READS_AT_ONCE = 8;

const command: Command = defineCommand({
  summary: "Print objects, values from them, or a table of how ready they are",
  usage: "(KIND [NAME...] | KIND/NAME... | all | -f PATH... | --set NAME) [FLAGS]",
  positionals: true,
  examples: [
    "keelson get deploy,pods -l app=web",
    "keelson get pods -o wide -w",
    "keelson get svc/web -o jsonpath='{.spec.clusterIP}'",
    "keelson get all,cm -n shop --export | keelson apply -n copy -f -",
  ],
  flags: FLAGS,
  async run(flags, words): Promise<void> {
    const { output = flags.export ? "yaml" : undefined, watch, set } = flags;
    const selects = words[0] ?? flags.filename ?? flags.selector ?? flags["field-selector"] ??
      flags["all-namespaces"];
    if (set !== undefined && selects) {
      throw new InputError("The flag --set cannot go with names, selectors, -f or -A");
    }
    if (flags.export && output === "wide") {
      throw new InputError("The flag --export contradicts -o wide");
    }
    const printData = output && output !== "wide" ? await dataPrinter(output, watch) : undefined;
    using cluster = await connectWith(flags, flags.timeout ?? (watch ? undefined : WRITE_TIMEOUT));
    const named = set === undefined
      ? (await readFilesOrTargets(cluster, flags, words)).map(toSelection)
      : await (await import("./get/set_members.ts")).readMembers(cluster, set);
    const options = {
      // A member may be in another namespace than its set.
      namespace: set === undefined ? flags.namespace : undefined,
      allNamespaces: flags["all-namespaces"],
      onEvent: printWarnings,
    };
    const targets = (await Promise.all(named.map((one) => expandCategory(cluster, one, options))))
      .flat();
    const printRows = tablePrinter({ headers: !flags["no-headers"] });
    const showKind = new Set(targets.map(({ kind }) => kind)).size > 1;
    const query = { cluster, targets, flags, options, showKind, printData, printRows };
    await (watch ? printChanges(query) : printOnce(query));
  },
});
export default command;

interface Query {
  cluster: Cluster;
  targets: readonly Selection[];
  flags: FlagValues<typeof FLAGS>;
  options: ListOptions;
  showKind: boolean;
  /** Absent if a table is wanted. */
  printData?: DataPrinter;
  printRows(rows: readonly Row[]): boolean;
}

async function printOnce(query: Query): Promise<void> {
  const { cluster, targets, flags, options, showKind, printData, printRows } = query;
  const readEach = <T>(read: (target: Selection) => Promise<T>): Promise<T[]> =>
    mapConcurrently(targets, READS_AT_ONCE, read);
  let found: (unknown[] | undefined)[];
  if (flags.output === "wide") {
    const rows = await readEach((one) => readServerRows(cluster, one, { ...options, showKind }));
    printRows(rows.flatMap((rows) => rows ?? []));
    found = rows;
  } else {
    const objects = await readEach((target) => readObjects(cluster, target, options));
    await printFound(query, objects.flatMap((objects) => objects ?? []));
    found = objects;
  }
  if (!printData && found.every((one) => one?.length === 0)) {
    const places = new Set(await readEach((target) => placeOf(target, query)));
    printAside(`No objects found${places.size === 1 ? [...places][0] : ""}`);
  }

  // A Job that has run stays a member of its release, although it may be gone.
  const missing = targets.filter(({ kind }, i) =>
    !found[i] && !(flags.set && kind === "Job.batch")
  );
  if (missing.length === 0 || flags["ignore-not-found"]) return;
  const lines = await Promise.all(
    missing.map(async (target) =>
      `There is no ${target.kind} named "${target.name}"${await placeOf(target, query)}`
    ),
  );
  throw new KeelsonError(listLines(`Could not find ${missing.length} objects`, lines));
}

/** The wrong namespace is the usual reason to find nothing. */
async function placeOf(target: Selection, { cluster, options }: Query): Promise<string> {
  const { namespace } = await resolveTarget(cluster, target, options);
  return namespace ? ` in namespace ${namespace}` : "";
}

async function readObjects(
  cluster: Cluster,
  target: Selection,
  { allNamespaces, ...options }: ListOptions,
): Promise<KubeObject[] | undefined> {
  if (target.name === undefined || allNamespaces) {
    return await list(cluster, target, { ...options, allNamespaces });
  }
  const object = await get(cluster, target, options);
  return object && [object];
}

async function printFound(query: Query, objects: KubeObject[]): Promise<void> {
  const { cluster, targets, flags, printData, printRows } = query;
  if (!printData) return void printRows(rowsOf(objects, await readRuns(cluster, objects)));
  const isNamed = targets.every(({ name }) => name !== undefined);
  const shown = flags.export && !isNamed
    ? exportable(objects, { keepNamespace: flags["all-namespaces"] })
    : objects.map((object) => asAsked(object, query));
  if (shown.length < objects.length) {
    printAside(
      `Left out ${
        objects.length - shown.length
      } that have ended, or that the cluster creates itself`,
    );
  }
  // With -A, one name can stand for several objects.
  if (!isNamed || targets.length !== 1 || shown.length > 1) printData(shown);
  else if (shown[0]) printData(shown[0]);
}

function printChanges(query: Query): Promise<void> {
  const { cluster, targets, flags, options, showKind, printData, printRows } = query;
  const wideRows = changedServerRows(cluster, { ...options, showKind });
  return follow(cluster, targets, options, async (events, target) => {
    if (printData) return events.every(({ object }) => printData(asAsked(object, query)));
    if (flags.output === "wide") return printRows(await wideRows(events, target));
    const deleted = events.filter(({ type }) => type === "deleted").map(({ object }) => object);
    const objects = events.map(({ object }) => object);
    return printRows(rowsOf(objects, await readRuns(cluster, objects), new Set(deleted)));
  });
}

function asAsked(object: KubeObject, { flags }: Query): Manifest {
  return flags.export ? exportable(object, { keepNamespace: flags["all-namespaces"] }) : object;
}
