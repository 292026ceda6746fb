import type { Manifest } from "../../../lib/core/object.ts";
import { asDocument, printObjects } from "../../print_objects.ts";
import { print, printExactly } from "../../terminal.ts";

export type DataFormat = "json" | "yaml" | "name" | `jsonpath=${string}`;
export type DataPrinter = (objects: Manifest | readonly Manifest[]) => boolean;

/** Prints one object or a list. With `stream`, what it prints next is another document. */
export async function dataPrinter(format: DataFormat, stream = false): Promise<DataPrinter> {
  if (format === "json" || format === "yaml" || format === "name") {
    let count = 0;
    const separates = stream && format === "yaml";
    return (objects) =>
      (!separates || count++ === 0 || print("---")) && printObjects(objects, format);
  }
  const { compileTemplate } = await import("./jsonpath_template.ts");
  const template = compileTemplate(format.slice("jsonpath=".length));
  return (objects) => printExactly(template(asDocument(objects)));
}
