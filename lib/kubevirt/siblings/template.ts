import { isFields, toArray } from "../../core/json.ts";
import type { Fields, KubeObject, Manifest, Untyped } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import { Problems } from "../../core/problems.ts";
import {
  choice,
  closed,
  DNS_LABEL,
  DNS_NAME,
  FLAG,
  list,
  MAP,
  map,
  TEXT,
  text,
  WORD,
} from "../../core/rules.ts";
import { readArgument } from "../build/copy_input.ts";
import { omit } from "../build/layers.ts";
import { readExpression } from "./expression.ts";

/** A parameter of an OpenShift Template. */
export interface TemplateParameter {
  /** Letters, digits and `_`. The objects refer to it as `${NAME}`, or `${{NAME}}` for JSON. */
  name: string;
  /**
   * Text in the objects' values that becomes `${NAME}` wherever it occurs. `buildVm` refuses
   * placeholders, so build with a distinctive stand-in and name it here.
   */
  replaces?: string;
  /** The value, if the caller gives none. */
  value?: string;
  /** Refuses an empty value. */
  required?: boolean;
  /** Draws an empty value at random, following `from`. */
  generate?: "expression";
  /** The pattern of a generated value, such as `[a-z0-9]{8}`. */
  from?: string;
  /** What the console calls the parameter. */
  displayName?: string;
  /** What the console says about it. */
  description?: string;
}

/** Options of {@link wrapInTemplate}. */
export interface WrapInTemplateOptions {
  /**
   * The namespace of the Template itself.
   * @default the one that it is applied in
   */
  namespace?: string;
  /**
   * What can be chosen when the Template is processed.
   * @default none
   */
  parameters?: readonly TemplateParameter[];
  /**
   * Labels that processing puts on every object.
   * @default none
   */
  labels?: Record<string, string>;
}

export const PARAMETER = map({
  name: text("letters, digits and _", /^\w+$/),
  value: TEXT,
  required: FLAG,
  generate: choice("expression"),
  from: TEXT,
  displayName: TEXT,
  description: TEXT,
}, { required: ["name"] });

export const TEMPLATE_LABELS = map({}, { values: TEXT });

const OPTIONS = closed({
  namespace: DNS_LABEL,
  parameters: list(closed({ ...PARAMETER.fields, replaces: WORD }, { required: ["name"] })),
  labels: TEMPLATE_LABELS,
});
const ARGUMENTS = map({ name: DNS_NAME, objects: list(MAP) });

/**
 * Wraps objects in an OpenShift Template.
 *
 * @example A VM whose name and memory are chosen later
 * ```ts
 * import { buildVm, wrapInTemplate } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const vm = buildVm({ name: "some-vm", image: "quay.io/containerdisks/fedora", memory: "2Gi" });
 * const template = wrapInTemplate(vm, "fedora", {
 *   parameters: [
 *     { name: "NAME", replaces: "some-vm", required: true },
 *     { name: "MEMORY", replaces: "2Gi", value: "2Gi" },
 *   ],
 * });
 * assert.equal(template.objects[0].metadata.name, "${NAME}");
 * ```
 *
 * @param objects A VM, or any objects.
 * @param name The name of the Template.
 * @param options Its parameters, labels and namespace.
 * @returns A manifest that shares nothing with `objects`.
 * @throws {InputError} If a parameter is malformed, or its `replaces` occurs nowhere.
 */
export function wrapInTemplate(
  objects: Manifest | readonly Manifest[],
  name: string,
  options: WrapInTemplateOptions = {},
): KubeObject {
  const problems = new Problems();
  const given = { name: name ?? "", objects: toArray(objects) };
  const input = readArgument(given, [], ARGUMENTS, problems);
  const { namespace, labels, parameters = [] } = readArgument(options, [], OPTIONS, problems);
  if (input.objects?.length === 0) problems.lacks(["objects"], "a Template needs at least one");
  problems.unique(parameters, "name", "rename one");
  problems.unique(parameters, "replaces", "give each its own text to replace");
  for (const parameter of parameters) if (parameter.generate) readExpression(parameter, problems);
  const wrapped = insertPlaceholders(input.objects, parameters, problems);
  problems.throwIfAny();
  return {
    apiVersion: "template.openshift.io/v1",
    kind: "Template",
    metadata: { name, ...namespace && { namespace } },
    ...labels && { labels },
    parameters: parameters.map((parameter: Fields) => omit(parameter, ["replaces"])),
    objects: wrapped,
  };
}

function insertPlaceholders(objects: Fields[], parameters: Fields[], problems: Problems): Fields[] {
  const byText = new Map(
    parameters.filter((p) => p.replaces).map((p) => [p.replaces as string, p]),
  );
  if (byText.size === 0) return objects;
  // In one pass and longest first, so that no stand-in is found within another or in a placeholder.
  const texts = [...byText.keys()].sort((a, b) => b.length - a.length);
  const standIns = new RegExp(texts.map((text) => text.replace(/\W/g, "\\$&")).join("|"), "g");
  const unused = new Map(byText);
  const inserted = mapStrings(objects, (value) =>
    value.replace(standIns, (text) => {
      unused.delete(text);
      return `\${${byText.get(text)?.name}}`;
    }));
  for (const parameter of unused.values()) {
    problems.refuse(pathOf(parameter, "replaces"), "the objects do not hold that text");
  }
  return inserted;
}

/** A copy in which each string value, and each key, has been through its function. */
export function mapStrings(
  value: unknown,
  onValue: (text: string) => unknown,
  onKey: (text: string) => string = (key) => key,
): Untyped {
  if (typeof value === "string") return onValue(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, onValue, onKey));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [onKey(key), mapStrings(member, onValue, onKey)]),
  );
}
