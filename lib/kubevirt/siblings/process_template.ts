import { getOwn, isFields, parseJson } from "../../core/json.ts";
import type { Fields, Manifest } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import { Problems } from "../../core/problems.ts";
import { choice, closed, list, MAP, map, TEXT } from "../../core/rules.ts";
import { didYouMean } from "../../core/suggest.ts";
import { Allowance } from "../../manifests/limits.ts";
import { readArgument } from "../build/copy_input.ts";
import { readExpression } from "./expression.ts";
import { mapStrings, PARAMETER, TEMPLATE_LABELS } from "./template.ts";

/** Options of {@link processTemplate}. */
export interface ProcessTemplateOptions {
  /**
   * Values by the name of their parameter. They win over the Template's own.
   * @default none
   */
  parameters?: Record<string, string>;
}

const TEMPLATE = map({
  kind: choice("Template"),
  objects: list(map({ metadata: MAP })),
  parameters: list(PARAMETER),
  labels: TEMPLATE_LABELS,
}, { required: ["kind", "objects"] });
const OPTIONS = closed({ parameters: map({}, { values: TEXT }) });

const AS_TEXT = /\$\{(\w+)\}/g;
const AS_JSON = /^\$\{\{(\w+)\}\}$/;

/**
 * Fills in an OpenShift Template, with no cluster. A generated value differs on every call, so give
 * it yourself if the result is applied more than once.
 *
 * @example Take the VM of a Template as a definition
 * ```ts
 * import { buildVm, processTemplate } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const template = {
 *   kind: "Template",
 *   parameters: [{ name: "NAME", required: true }],
 *   objects: [{ kind: "VirtualMachine", metadata: { name: "${NAME}" } }],
 * };
 * const objects = processTemplate(template, { parameters: { NAME: "db" } });
 * const definition = objects.find(({ kind }) => kind === "VirtualMachine");
 * assert.equal(buildVm({ definition, memory: "8Gi" }).metadata.name, "db");
 * ```
 *
 * @param template A `template.openshift.io/v1` Template.
 * @param options The values of its parameters.
 * @returns Its objects, with the Template's labels, and without any namespace that was literal.
 * @throws {InputError} If a required value is missing, or a value has no parameter.
 */
export function processTemplate(
  template: Manifest,
  options: ProcessTemplateOptions = {},
): Manifest[] {
  const problems = new Problems();
  const input = readArgument(template, ["template"], TEMPLATE, problems);
  const { objects, labels, parameters = [] } = input;
  const { parameters: chosen = {} } = readArgument(options, [], OPTIONS, problems);
  const values = chooseValues(parameters, chosen, problems);
  problems.throwIfAny();

  const allowance = new Allowance();
  const valueOf = (name = ""): string | undefined => {
    allowance.spendBytes(values.get(name)?.length ?? 0, {});
    return values.get(name);
  };
  const fillText = (text: string): string =>
    text.replace(AS_TEXT, (reference, name) => valueOf(name) ?? reference);
  const fill = (text: string): unknown => {
    const json = valueOf(AS_JSON.exec(text)?.[1]);
    return json === undefined ? fillText(text) : jsonOrText(json);
  };

  return objects.map((object: Fields) => {
    const namespace = object.metadata?.namespace;
    const isChosen = typeof namespace === "string" && namespace.search(AS_TEXT) >= 0;
    if (!isChosen) delete object.metadata?.namespace;
    const filled = mapStrings(object, fill, fillText);
    if (!labels) return filled;
    const own = isFields(filled.metadata?.labels) ? filled.metadata.labels : {};
    const all = { ...own, ...mapStrings(labels, fillText, fillText) };
    return { ...filled, metadata: { ...filled.metadata, labels: all } };
  });
}

function chooseValues(
  parameters: Fields[],
  chosen: Fields,
  problems: Problems,
): Map<string, string> {
  const values = new Map<string, string>();
  for (const parameter of parameters) {
    const { name, generate, required } = parameter;
    if (name === undefined) continue;
    let value: string = getOwn(chosen, name) ?? parameter.value ?? "";
    if (value === "" && generate) value = readExpression(parameter, problems)?.() ?? "";
    else if (value === "" && required && !problems.wasDropped(["parameters", name])) {
      problems.add(`The Template requires a value for ${name}: give it in parameters`);
    }
    values.set(name, value);
  }
  for (const name of Object.keys(chosen).filter((name) => !values.has(name))) {
    const advice = didYouMean(name, values.keys());
    problems.refuse(pathOf(chosen, name), `the Template has no such parameter${advice}`);
  }
  return values;
}

/** As in OpenShift, a value that is not JSON stays text. */
function jsonOrText(value: string): unknown {
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}
