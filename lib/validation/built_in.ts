import { getOwn, isFields } from "../core/json.ts";
import { isBase64, unwrapBase64 } from "../core/names.ts";
import type { Fields } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { toBillionths } from "../core/quantity.ts";
import type { Findings } from "./findings.ts";
import { A_TIME, isDateTime } from "./formats.ts";
import { checkInnerLabels } from "./labels.ts";
import { checkEnum, checkRange, INT_OR_STRING, isInteger, TYPES } from "./scalars.ts";
import type { Schema } from "./schema.ts";
import { CODED_RULES } from "./workloads.ts";

export interface Decoding {
  definitions: Record<string, Schema>;
  findings: Findings;
  /** The server decodes this part and then discards it, so only types and keys count. */
  discarded?: boolean;
  /** The server drops unknown fields here even when it is strict. */
  lax?: boolean;
  /** The absent structs being looked into, which keeps a schema that contains itself finite. */
  absent?: readonly string[];
}

/**
 * Checks a value as the server does for a built-in kind. The server never reads the schema: it
 * decodes into Go types, where null is the same as absent, and absent the same as zero.
 */
export function checkBuiltIn(value: unknown, field: Schema, path: Path, decoding: Decoding): void {
  if (value === null || value === undefined) return;
  const name = field.$ref ?? "";
  const decode = name.startsWith("io.k8s.") && getOwn(DECODERS, lastPart(name));
  if (decode) return decode(value, path, decoding, name);

  const { findings } = decoding;
  const schema: Schema = getOwn(decoding.definitions, name) ?? field;
  if (schema.format === "byte") return checkBytes(value, path, findings);
  const type = getOwn(TYPES, schema.type ?? "");
  if (type && !type.holds(value)) return findings.wrongType(path, type.noun, value);
  if (schema.type === "integer") {
    checkRange(value as number, schema.format === "int32" ? 32 : 64, path, findings);
  }
  if (schema.enum && value !== "" && !decoding.discarded) {
    checkEnum(value, schema.enum, path, findings);
  }
  const { items, properties, additionalProperties: values } = schema;
  if (Array.isArray(value) && items) {
    // A null in a list of structs becomes an empty struct, which may lack what it needs.
    const zero = items.$ref && isFields(items.default) ? {} : null;
    value.forEach((item, index) => checkBuiltIn(item ?? zero, items, [...path, index], decoding));
  } else if (isFields(value) && properties) {
    checkStruct(value, schema, name, path, decoding);
  } else if (isFields(value) && typeof values === "object") {
    for (const key of Object.keys(value)) {
      checkBuiltIn(value[key], values, [...path, key], decoding);
    }
  }
}

function checkStruct(
  struct: Fields,
  { properties = {}, required = [] }: Schema,
  name: string,
  path: Path,
  decoding: Decoding,
): void {
  const { findings, absent = [] } = decoding;
  const { faultsOfShape } = findings;
  for (const [key, value] of Object.entries(struct)) {
    const field: Schema | undefined = getOwn(properties, key);
    if (field) {
      const inner = isStatus(key, field) ? { ...decoding, discarded: true } : decoding;
      checkBuiltIn(value, field, [...path, key], inner);
    } else if (value !== undefined) {
      findings.unknown(path, key, Object.keys(properties), decoding.lax);
    }
  }
  if (decoding.discarded) return;

  // What an extension server makes of its own `required` lists cannot be known.
  const isKubernetes = name === "" || name.startsWith("io.k8s.");
  if (isKubernetes) checkInnerLabels(lastPart(name), struct, path, findings);
  const severity = isKubernetes ? "error" : "warning";
  const excused: string[] = isKubernetes && getOwn(UNENFORCED, lastPart(name)) || [];
  for (const [key, field] of Object.entries(properties)) {
    const value = getOwn(struct, key) ?? undefined;
    if (isStatus(key, field)) continue;
    if (required.includes(key) && !excused.includes(key)) {
      if (isUnset(value, field)) findings.missing([...path, key], severity);
    } else if (value === undefined && isFields(field.default) && !absent.includes(name)) {
      // A default of `{}` marks a struct that is there even when it is not written. Kubernetes
      // 1.25 gives it to times, quantities and ports too.
      if (field.$ref && !decoding.definitions[field.$ref]?.properties) continue;
      checkBuiltIn({}, field, [...path, key], { ...decoding, absent: [...absent, name] });
    }
  }
  if (!name.startsWith("io.k8s.api.") || findings.faultsOfShape > faultsOfShape) return;
  getOwn(CODED_RULES, lastPart(name))?.(struct, path, findings);
}

/** Where Go has no pointer, the schema's default is the zero that stands for nothing. */
function isUnset(value: unknown, field: Schema): boolean {
  if (Array.isArray(value)) return value.length === 0 && field.type === "array";
  return value === undefined || ((value === "" || value === 0) && value === field.default);
}

function isStatus(key: string, field: Schema): boolean {
  return key === "status" && field.$ref !== undefined;
}

function lastPart(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

function checkBytes(value: unknown, path: Path, findings: Findings): void {
  // Go also reads bytes from a list of numbers.
  const isByte = (item: unknown): boolean => isInteger(item) && item >= 0 && item < 256;
  if (Array.isArray(value) && value.every(isByte)) return;
  if (typeof value !== "string") findings.wrongType(path, "base64 text", value);
  else if (!isBase64(unwrapBase64(value))) {
    findings.invalid(path, "Expected base64 text, with its padding");
  }
}

type Decoder = (value: unknown, path: Path, decoding: Decoding, name: string) => void;

/** Types that decode themselves, so that their schema tells only part of the truth. */
const DECODERS: Record<string, Decoder> = {
  Quantity(value, path, { findings }): void {
    if (toBillionths(typeof value === "string" ? value.trim() : value) !== undefined) return;
    findings.invalid(path, "Expected a quantity such as 500m, 2 or 1Gi");
  },
  IntOrString(value, path, { findings }): void {
    if (!INT_OR_STRING.holds(value)) findings.wrongType(path, INT_OR_STRING.noun, value);
    else if (isInteger(value)) checkRange(value, 32, path, findings);
  },
  Time(value, path, { findings }): void {
    if (typeof value === "string" && isDateTime(value)) return;
    findings.invalid(path, `Expected ${A_TIME}`);
  },
  MicroTime(value, path, { findings }): void {
    if (typeof value === "string" && isDateTime(value) && /\.\d{6}\D/.test(value)) return;
    findings.invalid(path, "Expected a time with microseconds such as 2030-01-31T12:00:00.000000Z");
  },
  RawExtension(): void {},
  FieldsV1(): void {},
  JSONSchemaPropsOrArray(value, path, decoding, name): void {
    if (isFields(value)) checkInnerSchema(value, path, decoding, name);
  },
  JSONSchemaPropsOrBool(value, path, decoding, name): void {
    if (typeof value !== "boolean") checkInnerSchema(value, path, decoding, name);
  },
};

/** The schema under a CRD's `items` or `additionalProperties`. */
function checkInnerSchema(value: unknown, path: Path, decoding: Decoding, name: string): void {
  checkBuiltIn(value, { $ref: name.replace(/Or[A-Za-z]+$/, "") }, path, { ...decoding, lax: true });
}

/**
 * Fields that the published schemas call required, although the server gives them a default or
 * accepts their zero value. Keyed by the last part of the definition's name.
 */
export const UNENFORCED: Record<string, readonly string[]> = {
  CSIDriver: ["spec"],
  CSINode: ["spec"],
  CSINodeSpec: ["drivers"],
  ControllerRevision: ["revision"],
  CustomResourceDefinitionVersion: ["served", "storage"],
  DeviceCapacity: ["value"],
  DeviceClass: ["spec"],
  EndpointSlice: ["endpoints"],
  Event: ["involvedObject"],
  ForZone: ["name"],
  HTTPHeader: ["value"],
  ISCSIPersistentVolumeSource: ["lun"],
  ISCSIVolumeSource: ["lun"],
  LimitRangeSpec: ["limits"],
  PodFailurePolicy: ["rules"],
  PodFailurePolicyOnPodConditionsPattern: ["status"],
  PreferredSchedulingTerm: ["preference"],
  PriorityClass: ["value"],
  ResourceClaim: ["spec"],
  ResourceClaimTemplate: ["spec"],
  ResourceClaimTemplateSpec: ["spec"],
  ResourcePool: ["generation"],
  RoleRef: ["apiGroup"],
  ScaleIOPersistentVolumeSource: ["secretRef"],
  ScaleIOVolumeSource: ["secretRef"],
  SleepAction: ["seconds"],
  StatefulSetSpec: ["serviceName"],
  Sysctl: ["value"],
  TokenRequest: ["audience"],
};
