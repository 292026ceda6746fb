import type { Problem } from "../core/errors.ts";
import { describeType, isFields } from "../core/json.ts";
import type { Fields, Manifest } from "../core/object.ts";
import type { OptionRules } from "../core/options.ts";
import { type Origin, originAt, originOf, setOrigin } from "../core/origin.ts";
import { groupOf } from "../core/ref.ts";
import { ANY, closed, type Rule } from "../core/rules.ts";
import { didYouMean } from "../core/suggest.ts";
import { blankKeys, unsetValues } from "../core/unset_values.ts";
import { parseEach } from "./documents.ts";
import { Allowance, LimitError, MOST_LEVELS, noteProblem } from "./limits.ts";
import { toPlainJson } from "./plain_json.ts";
import type { DocumentText } from "./split_documents.ts";

/** Values for the objects that lack them. What an object says itself always wins. */
export interface ManifestDefaults {
  /** Group and version, such as `apps/v1`. */
  apiVersion?: string;
  /** The kind, such as `Deployment`. */
  kind?: string;
  /** The name, for an object with neither `name` nor `generateName`. */
  name?: string;
  /** The namespace. */
  namespace?: string;
}

// A value of the wrong type is reported with the object that takes it.
const FIELDS: OptionRules<ManifestDefaults> = {
  apiVersion: ANY,
  kind: ANY,
  name: ANY,
  namespace: ANY,
};
export const MANIFEST_DEFAULTS: Rule = closed(FIELDS);

/** The objects that are sound, and what is wrong with the others. */
export interface Checked {
  manifests: Manifest[];
  problems: Problem[];
}

/** Flattens lists, fills in defaults and checks each object's shape. Never alters its input. */
export function normalizeManifests(
  values: readonly unknown[],
  defaults?: ManifestDefaults,
): Checked & Pick<Normalizer, "sizes"> {
  const normalizer = new Normalizer(defaults);
  try {
    for (const value of values) normalizer.add(value, {});
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    normalizer.problems.push(...error.problems);
  }
  return normalizer;
}

/** Collects values one at a time. Only a `LimitError` is thrown. */
export class Normalizer implements Checked {
  readonly manifests: Manifest[] = [];
  readonly problems: Problem[] = [];
  /** About how long each manifest is as JSON. */
  readonly sizes: Map<Manifest, number> = new Map();
  readonly #defaults: ManifestDefaults;
  readonly #allowance = new Allowance();

  constructor(defaults: ManifestDefaults = {}) {
    this.#defaults = defaults;
  }

  addDocuments(documents: DocumentText[], allowance: Allowance): void {
    parseEach(documents, allowance, this.problems, (value, { file, line }) => {
      if (value !== null) this.add(value, originAt(file, line));
    });
  }

  /** `place` is where the value was found, in case it does not know that itself. */
  add(value: unknown, place: Origin, defaults = this.#defaults, depth = 1): void {
    const own = isFields(value) ? originOf(value) : {};
    const origin = own.line === undefined ? place : own;
    if (!isFields(value) || !isList(value)) {
      this.#allowance.spendObjects(1, origin);
      this.#addObject(value, origin, defaults);
      return;
    }
    if (depth > MOST_LEVELS) throw new LimitError("levels", origin);
    // Lists that share their empty sublists hold no object, yet could take for ever.
    this.#allowance.spendBytes("{kind: List}".length, origin);
    const items = value.items ?? [];
    if (!Array.isArray(items)) {
      const message = `The items of a List must be a list, not ${describeType(items)}`;
      this.problems.push({ ...origin, message });
      return;
    }
    const kind = value.kind.slice(0, -"List".length);
    const typed = { ...defaults, kind, apiVersion: value.apiVersion ?? defaults.apiVersion };
    for (const item of items) {
      const inherits = kind !== "" && (isBlank(item?.kind) || item.kind === kind);
      this.add(item, origin, inherits ? typed : this.#defaults, depth + 2);
    }
  }

  #addObject(value: unknown, origin: Origin, defaults: ManifestDefaults): void {
    if (!isFields(value) || Symbol.toStringTag in value || value instanceof Date) {
      this.problems.push({ ...origin, message: notAnObject(value, origin) });
      return;
    }
    try {
      const filled = withDefaults(value, defaults);
      const { bytesLeft } = this.#allowance;
      const manifest = toPlainJson(filled, () => subjectOf(filled), origin, this.#allowance);
      const faults = findFaults(manifest, origin);
      for (const message of faults) this.problems.push({ ...origin, message });
      if (faults.length > 0) return;
      if (origin.line !== undefined) setOrigin(manifest, origin);
      if (blankKeys.has(value)) blankKeys.set(origin, blankKeys.get(value)!);
      this.manifests.push(manifest);
      this.sizes.set(manifest, bytesLeft - this.#allowance.bytesLeft);
    } catch (error) {
      noteProblem(error, this.problems);
    }
  }
}

/** A custom kind may end in `List` too, but has no `items`. */
function isList({ kind, items }: Fields): boolean {
  if (kind === "List" || kind === "list") return true;
  return typeof kind === "string" && kind.endsWith("List") &&
    (items === null || Array.isArray(items));
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === "";
}

function withDefaults(object: Fields, defaults: ManifestDefaults): Fields {
  let filled = object;
  for (const field of ["kind", "apiVersion"] as const) {
    if (defaults[field] && isBlank(object[field])) filled = { ...filled, [field]: defaults[field] };
  }
  for (const field of ["name", "namespace"] as const) {
    if (!defaults[field]) continue;
    const metadata = filled.metadata ?? {};
    if (!isFields(metadata) || !isBlank(metadata[field])) continue;
    if (field === "name" && metadata.generateName) continue;
    filled = { ...filled, metadata: { ...metadata, [field]: defaults[field] } };
  }
  return filled;
}

function notAnObject(value: unknown, { line }: Origin): string {
  const message = `Expected an object with apiVersion and kind, found ${describeType(value)}`;
  if (value instanceof Promise) return `${message}; await it`;
  if (!Array.isArray(value)) return message;
  if (line === undefined) return `${message}; spread it into the outer list`;
  return `${message}; separate objects with ---, or make them the items of a List`;
}

function subjectOf({ kind, metadata }: Fields): string {
  const name = typeof metadata?.name === "string" ? metadata.name : "";
  const known = typeof kind === "string" && kind !== "";
  return name ? `${known ? kind : "Object"} ${name}` : known ? kind : "The object";
}

function findFaults(object: Fields, origin: Origin): string[] {
  const otherTool = otherToolsFile(object, origin);
  if (otherTool) return [otherTool];
  const faults: string[] = [];
  const expect = (type: "text" | "a map", field: string, value: unknown): boolean => {
    if (value === undefined || value === null) return false;
    if (type === "text" ? typeof value === "string" : isFields(value)) return true;
    const advice = type === "text" && typeof value !== "object" ? "; put it in quotes" : "";
    faults.push(
      `${subjectOf(object)}: ${field} must be ${type}, not ${describeType(value)}${advice}`,
    );
    return false;
  };

  // A script may leave the version to discovery.
  for (const field of origin.line === undefined ? ["kind"] : ["apiVersion", "kind"]) {
    if (!isBlank(object[field])) continue;
    const typo = Object.keys(object).find((key) => key !== field && didYouMean(key, [field]));
    const advice = typo ? `; correct the spelling of ${JSON.stringify(typo)}` : "";
    faults.push(`${subjectOf(object)} has no ${field}${advice}`);
  }
  expect("text", "apiVersion", object.apiVersion);
  expect("text", "kind", object.kind);
  if (faults.length === 0) {
    faults.push(...unsetValues(object).map((fault) => `${subjectOf(object)}: ${fault}`));
  }
  const { metadata } = object;
  if (!expect("a map", "metadata", metadata)) return faults;
  expect("text", "metadata.name", metadata.name);
  expect("text", "metadata.namespace", metadata.namespace);
  for (const noun of ["label", "annotation"]) {
    const values = metadata[noun === "label" ? "labels" : "annotations"];
    if (!expect("a map", `metadata.${noun}s`, values)) continue;
    for (const key of Object.keys(values)) {
      if (typeof values[key] === "string") continue;
      expect("text", `${noun} ${JSON.stringify(key)}`, values[key]);
    }
  }
  return faults;
}

/** Names the cause when a folder is meant for another tool. */
function otherToolsFile({ apiVersion, kind }: Fields, { file = "" }: Origin): string | undefined {
  const group = typeof apiVersion === "string" ? groupOf(apiVersion) : "";
  const isKustomization = group === "kustomize.config.k8s.io" ||
    ((!kind || !apiVersion) && /(?:^|[\\/])kustomization(?:\.ya?ml)?$/i.test(file));
  if (isKustomization) {
    return "This is a kustomization, not an object; pass the output of `kubectl kustomize`";
  }
  if (!kind && /(?:^|[\\/])Chart\.yaml$/.test(file)) {
    return "This is a Helm chart, not an object; use loadChart, or `keelson release --chart`";
  }
  return undefined;
}
