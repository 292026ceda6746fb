import { InputError } from "../core/errors.ts";
import { isFields, overlay } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { leavesOf } from "../core/secrets.ts";
import { readDocuments } from "../manifests/read_text.ts";
import { toSource } from "../manifests/source.ts";

/** A chart's values: a map, or the path or URL of a YAML file. */
export type ChartValues = string | URL | object;

export interface HelmInput {
  values: Fields;
  /** Whether any were given, an empty map or a `--set` too. */
  hasValues: boolean;
  /** Each flag with its value. */
  flags: string[][];
  /** What an error must not quote. */
  secrets: string[];
}

// These would render for another cluster or namespace, or leave out objects that a set then prunes.
const REFUSED =
  /^(-[nsh]|--(kube[\w-]+|namespace|dry-run|validate|is-upgrade|output-dir|show-only|help)\b)/;

/** Reads values files itself, those of `-f` too: a pipe can be read only once. */
export async function readHelmInput(
  given: readonly ChartValues[],
  args: readonly string[],
  signal: AbortSignal,
): Promise<HelmInput> {
  const sources = [...given];
  const input: Omit<HelmInput, "hasValues"> = { values: {}, flags: [], secrets: [] };
  for (const flag of args.length > 0 ? args.join("\0").split(/\0(?=-[^\0])/) : []) {
    const [refused] = REFUSED.exec(flag) ?? [];
    if (refused) {
      throw new InputError(
        `Cannot pass ${refused} to helm: Keelson renders the whole chart, for this cluster and release`,
      );
    }
    const [, files] = /^(?:-f|--values)[=\0]?(.*)/s.exec(flag) ?? [];
    if (files === undefined) input.flags.push(flag.split("\0"));
    else sources.push(...files.split(","));
    const [, text = ""] = /^--(?:set[\w-]*[=\0][^=]*=|password[=\0])(.*)/s.exec(flag) ?? [];
    input.secrets.push(text, ...text.replaceAll("\\", "").split(/,[^,=]*=|[,{}[\]"]/));
  }
  for (const source of sources) {
    const isFile = typeof source === "string" || source instanceof URL;
    const documents = isFile
      ? await readDocuments(source, { signal })
      : [{ value: source, line: 0 }];
    if (isFile && documents.length === 0 && /^(-$|\/dev\/|\/proc\/)/.test(String(source))) {
      throw new InputError(`No values came from ${source}: check the command that writes them`);
    }
    for (const { value, line } of documents) {
      const file = isFile ? toSource(source).name : undefined;
      if (!isFields(value)) throw new InputError([{ file, line, message: "Values must be a map" }]);
      refuseUnset(value, "values");
      input.values = overlay(input.values, value);
    }
  }
  const hasValues = sources.length > 0 || args.some((arg) => arg.startsWith("--set"));
  return { ...input, hasValues, secrets: [...input.secrets, ...leavesOf(input.values)] };
}

/** With an unset variable for a password, the chart would use its default. */
function refuseUnset(value: unknown, path: string): void {
  if (value === undefined) throw new InputError(`${path} is undefined: set it, or leave it out`);
  if (typeof value !== "object") return;
  for (const [key, member] of Object.entries(value ?? {})) refuseUnset(member, `${path}.${key}`);
}
