import { parseJson, stringifyJson } from "../lib/core/json.ts";
import { toYaml } from "../lib/manifests/yaml.ts";
import { printText } from "./terminal.ts";

export function printData(value: unknown, format: "json" | "yaml" = "yaml"): boolean {
  const json = stringifyJson(value, 2);
  // Through JSON, so that both forms hold the same: errors as name and message, no `undefined`.
  return printText(format === "json" ? json : toYaml(parseJson(json)).replace(/\n$/, ""));
}
