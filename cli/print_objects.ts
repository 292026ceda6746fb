import { formatDuration } from "../lib/core/duration.ts";
import type { KubeObject } from "../lib/core/object.ts";
import { refOf } from "../lib/core/ref.ts";
import { readiness } from "../lib/wait/readiness.ts";
import { printData } from "./print_data.ts";
import { targetName } from "./print_report.ts";
import { columns, print } from "./terminal.ts";

/** A table, or as data: one object as itself and several as a `List`, as kubectl prints them. */
export function printObjects(
  objects: KubeObject | readonly KubeObject[],
  output: "json" | "yaml" | "name" | undefined,
): boolean {
  const items = [objects].flat();
  if (output === "name") return print(items.map((object) => targetName(refOf(object))));
  if (output === undefined) return print(table(items));
  const isList = Array.isArray(objects);
  const shown = items.map(withoutManagedFields);
  return printData(isList ? { apiVersion: "v1", kind: "List", items: shown } : shown[0], output);
}

function withoutManagedFields(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

function table(objects: readonly KubeObject[]): string[] {
  const rows = objects.map((object) => {
    const { state, reason } = readiness(object);
    const { namespace = "", creationTimestamp = "" } = object.metadata;
    const ageMs = Math.max(1, Math.round((Date.now() - Date.parse(creationTimestamp)) / 1000)) *
      1000;
    const age = Number.isNaN(ageMs) ? "" : formatDuration(ageMs);
    return [namespace, targetName(refOf(object)), state, age, reason.replace(/\s+/g, " ")];
  });
  const namespaced = objects.some((object) => object.metadata.namespace);
  const heading = ["NAMESPACE", "NAME", "STATE", "AGE", "REASON"];
  return columns([heading, ...rows].map((row) => row.slice(namespaced ? 0 : 1)));
}
