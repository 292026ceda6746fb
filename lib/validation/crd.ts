import { getOwn, isFields, jsonEqual } from "../core/json.ts";
import type { Fields, Manifest } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { checkConstraints } from "./constraints.ts";
import { asStored } from "./custom_resource.ts";
import { Findings } from "./findings.ts";
import { checkEnum, TYPES } from "./scalars.ts";
import { type Schema, toSchema } from "./schema.ts";

export function isCrd({ apiVersion, kind }: Manifest): boolean {
  return apiVersion === "apiextensions.k8s.io/v1" && kind === "CustomResourceDefinition";
}

/** The versions that a CRD lists, whatever is wrong with it. */
export function versionsOf({ spec }: Manifest): Fields[] {
  const versions: unknown[] = Array.isArray(spec?.versions) ? spec.versions : [];
  return versions.map((version) => isFields(version) ? version : {});
}

export function schemaOf(version: Fields): Schema | undefined {
  const written = version.schema?.openAPIV3Schema;
  return isFields(written) ? toSchema(written) : undefined;
}

/** The server's rules for a CRD beyond its types. Without them its schema would mean nothing. */
export function checkCrd(crd: Manifest, findings: Findings): void {
  const { metadata, spec } = crd;
  const name = `${spec?.names?.plural}.${spec?.group}`;
  if (metadata?.name !== name) findings.invalid(["metadata", "name"], `Expected the name ${name}`);
  checkEnum(spec?.scope, ["Cluster", "Namespaced"], ["spec", "scope"], findings);
  const versions = versionsOf(crd);
  if (versions.filter((version) => version.storage).length !== 1) {
    findings.invalid(["spec", "versions"], "Expected exactly one version with storage: true");
  }
  versions.forEach((version, index) => {
    const path = ["spec", "versions", index, "schema", "openAPIV3Schema"];
    const schema = schemaOf(version);
    if (!schema) return findings.missing(path);
    if (schema.type) checkEnum(schema.type, ["object"], [...path, "type"], findings);
    checkStructure(schema, path, findings);
  });
}

function checkStructure(schema: Schema, path: Path, findings: Findings): void {
  const { type, items, properties = {}, additionalProperties: others } = schema;
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"];
  const isIntOrString = schema["x-kubernetes-int-or-string"];
  if (type) checkEnum(type, Object.keys(TYPES), [...path, "type"], findings);
  else if (!isOpen && !isIntOrString) findings.missing([...path, "type"]);
  if (type === "array" && !items) findings.missing([...path, "items"]);
  const isBare = Object.keys(properties).length === 0;
  if (schema["x-kubernetes-embedded-resource"] && isBare && !isOpen) {
    findings.missing([...path, "properties"]);
  }
  if (isOpen === false) {
    findings.invalid(
      [...path, "x-kubernetes-preserve-unknown-fields"],
      "Expected true, or nothing",
    );
  }
  if (schema.$ref !== undefined) findings.invalid([...path, "$ref"], "A CRD cannot use $ref");
  if (others !== undefined && others !== true && !isBare) {
    findings.invalid(path, "Expected properties or additionalProperties, not both");
  }
  checkListKeys(schema, path, findings);
  checkTypelessAlternatives(schema, path, findings);
  if (schema.default !== undefined) checkDefault(schema, [...path, "default"], findings);

  if (items) checkStructure(items, [...path, "items"], findings);
  if (typeof others === "object") {
    checkStructure(others, [...path, "additionalProperties"], findings);
  }
  for (const [key, field] of Object.entries(properties)) {
    checkStructure(field, [...path, "properties", key], findings);
  }
}

function checkListKeys(schema: Schema, path: Path, findings: Findings): void {
  const keysPath = [...path, "x-kubernetes-list-map-keys"];
  const typePath = [...path, "x-kubernetes-list-type"];
  const keys = schema["x-kubernetes-list-map-keys"] ?? [];
  const listType = schema["x-kubernetes-list-type"];
  const allowed = keys.length > 0 ? ["map"] : ["atomic", "set", "map"];
  if (keys.length > 0 || listType !== undefined) checkEnum(listType, allowed, typePath, findings);
  if (listType === "map" && keys.length === 0) findings.missing(keysPath);
  keys.forEach((key, index) => {
    const field: Schema | undefined = getOwn(schema.items?.properties, key);
    if (field && (field.default !== undefined || schema.items?.required?.includes(key))) return;
    const message = "Expected a property of the items that is required or has a default";
    findings.invalid([...keysPath, index], message);
  });
}

function checkTypelessAlternatives(schema: Schema, path: Path, findings: Findings): void {
  for (const keyword of ["anyOf", "oneOf", "allOf"] as const) {
    const alternatives = schema[keyword] ?? [];
    if (alternatives.some((it) => it["x-kubernetes-validations"]?.length)) {
      findings.invalid([...path, keyword], "An alternative cannot have CEL rules");
    }
    const isIntOrString = jsonEqual(alternatives, [{ type: "integer" }, { type: "string" }]);
    if ((keyword === "anyOf" && isIntOrString) || !alternatives.some(({ type }) => type)) continue;
    const message = "An alternative cannot have a type, except in anyOf: [integer, string]";
    findings.invalid([...path, keyword], message);
  }
}

function checkDefault(schema: Schema, path: Path, findings: Findings): void {
  const trial = new Findings(true);
  checkConstraints(asStored(schema.default, schema, [], trial), schema, [], trial);
  const fault = trial.firstError;
  if (fault) findings.invalid(path, `The default does not fit its own schema: ${fault.message}`);
}
