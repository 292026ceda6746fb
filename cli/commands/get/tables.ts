// Keelson's own tables: one of how ready objects are, and one of events.
import type { KubeObject } from "../../../lib/core/object.ts";
import { groupKindOf, refOf } from "../../../lib/core/ref.ts";
import { readiness } from "../../../lib/wait/readiness.ts";
import { targetName } from "../../print_report.ts";
import { columns, print } from "../../terminal.ts";
import { age } from "./age.ts";
import { describeRuns, isCronJob } from "./cron_jobs.ts";

/** One object's line. Rows with the same heading make a table. */
export interface Row {
  heading: readonly string[];
  cells: readonly string[];
}

/** Prints rows as they come, under their headings. A column may widen, and never narrows. */
export function tablePrinter({ headers = true } = {}): (rows: readonly Row[]) => boolean {
  const widthsOf = new Map<string, number[]>();
  let current: string | undefined;
  return (rows) =>
    [...Map.groupBy(rows, ({ heading }) => heading.join())].every(([key, table]) => {
      const lines = table.map(({ cells }) => cells);
      if (headers && key !== current) lines.unshift(...current ? [[]] : [], table[0]!.heading);
      current = key;
      if (!widthsOf.has(key)) widthsOf.set(key, []);
      return print(columns(lines, "", widthsOf.get(key)));
    });
}

/** Events come last, in the order that they were last seen. `jobs` comes from `readRuns`. */
export function rowsOf(
  objects: readonly KubeObject[],
  jobs: readonly KubeObject[],
  deleted?: ReadonlySet<KubeObject>,
): Row[] {
  const { events = [], others = [] } = Object.groupBy(
    objects,
    (object) => isEvent(object) ? "events" : "others",
  );
  const rows = [
    ...others.map((object) => readinessRow(object, jobs, deleted?.has(object))),
    ...events.filter((event) => !deleted?.has(event))
      .sort((a, b) => Date.parse(lastSeen(a)) - Date.parse(lastSeen(b))).map(eventRow),
  ];
  if (objects.some((object) => object.metadata.namespace)) return rows;
  return rows.map(({ heading, cells }) => ({ heading: heading.slice(1), cells: cells.slice(1) }));
}

function readinessRow(object: KubeObject, jobs: readonly KubeObject[], isDeleted = false): Row {
  const { state, reason } = isDeleted
    ? { state: "deleted", reason: "" }
    : isCronJob(object)
    ? describeRuns(object, jobs)
    : readiness(object);
  const { namespace = "", creationTimestamp } = object.metadata;
  return {
    heading: ["NAMESPACE", "NAME", "STATE", "AGE", "REASON"],
    cells: [
      namespace,
      targetName(refOf(object)),
      state,
      age(creationTimestamp),
      reason.replace(/\s+/g, " "),
    ],
  };
}

function isEvent(object: KubeObject): boolean {
  return ["Event", "Event.events.k8s.io"].includes(groupKindOf(object));
}

// The two APIs of events name the same fields differently.
function eventRow(event: KubeObject): Row {
  const about = { apiVersion: "", kind: "", name: "", ...event.involvedObject ?? event.regarding };
  const count = event.series?.count ?? event.count ?? event.deprecatedCount;
  return {
    heading: ["NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"],
    cells: [
      event.metadata.namespace ?? "",
      age(lastSeen(event)),
      event.type ?? "",
      event.reason ?? "",
      targetName(about),
      (event.message ?? event.note ?? "").trim() + (count > 1 ? ` (${count} times)` : ""),
    ],
  };
}

function lastSeen(event: KubeObject): string {
  return event.series?.lastObservedTime ?? event.lastTimestamp ?? event.deprecatedLastTimestamp ??
    event.eventTime ?? event.metadata.creationTimestamp;
}
