import type { Manifest } from "../lib/core/object.ts";
import { refOf } from "../lib/core/ref.ts";
import { printData } from "./print_data.ts";
import { targetName } from "./print_report.ts";
import { print } from "./terminal.ts";

/** One object as itself and several as a `List`, as kubectl prints them. */
export function asDocument(objects: Manifest | readonly Manifest[]): Manifest {
  return Array.isArray(objects)
    ? { apiVersion: "v1", kind: "List", items: objects }
    : objects as Manifest;
}

export function printObjects(
  objects: Manifest | readonly Manifest[],
  output: "json" | "yaml" | "name",
): boolean {
  const items = [objects].flat();
  if (output === "name") return print(items.map((object) => targetName(refOf(object))));
  const shown = items.map((object) => ({
    ...object,
    metadata: { ...object.metadata, managedFields: undefined },
  }));
  return printData(asDocument(Array.isArray(objects) ? shown : shown[0]!), output);
}
