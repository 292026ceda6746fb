import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";

/** The part of OpenAPI v3 that Kubernetes uses to judge a value. */
export interface Schema {
  /** The bare name of a definition. */
  $ref?: string;
  description?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  default?: unknown;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-validations"?: Rule[];
}

/** One CEL rule. */
export interface Rule {
  rule: string;
  message?: string;
  messageExpression?: string;
  fieldPath?: string;
  optionalOldSelf?: boolean;
}

const isText = (value: unknown): boolean => typeof value === "string";
const isBoolean = (value: unknown): boolean => typeof value === "boolean";
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isMaps = (value: unknown): boolean => Array.isArray(value) && value.every(isFields);
const isRule = ({ rule, message, messageExpression, fieldPath }: Fields): boolean =>
  isTexts([rule, message ?? "", messageExpression ?? "", fieldPath ?? ""]);

export function isNumber(value: unknown): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

const KEYWORDS: Record<keyof Schema, (value: unknown) => boolean> = {
  $ref: isText,
  description: isText,
  type: isText,
  format: isText,
  nullable: isBoolean,
  default: () => true,
  enum: Array.isArray,
  required: isTexts,
  properties: (value) => isFields(value) && isMaps(Object.values(value).map((each) => each ?? {})),
  additionalProperties: (value) => isFields(value) || isBoolean(value),
  items: isFields,
  allOf: isMaps,
  anyOf: isMaps,
  oneOf: isMaps,
  not: isFields,
  pattern: isText,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isBoolean,
  exclusiveMaximum: isBoolean,
  multipleOf: isNumber,
  minLength: isNumber,
  maxLength: isNumber,
  minItems: isNumber,
  maxItems: isNumber,
  minProperties: isNumber,
  maxProperties: isNumber,
  "x-kubernetes-int-or-string": isBoolean,
  "x-kubernetes-preserve-unknown-fields": isBoolean,
  "x-kubernetes-embedded-resource": isBoolean,
  "x-kubernetes-list-type": isText,
  "x-kubernetes-list-map-keys": isTexts,
  "x-kubernetes-validations": (value) => isMaps(value) && (value as Fields[]).every(isRule),
};

export interface SchemaListener {
  /** Keep descriptions, which only generated types need. */
  descriptions?: boolean;
  /** A keyword had a value of the wrong type, and was left out. */
  onMalformed?(keyword: string): void;
  onReference?(name: string): void;
}

/** Keeps the keywords that count, so that the result is small and is what its type says. */
export function toSchema(written: Fields, listener: SchemaListener = {}): Schema {
  const read = (inner: Fields | null): Schema => toSchema(inner ?? {}, listener);
  const schema: Fields = {};
  for (const [keyword, value] of Object.entries(written)) {
    if (value === null || value === undefined || !Object.hasOwn(KEYWORDS, keyword)) continue;
    if (keyword === "description" && !listener.descriptions) continue;
    if (!KEYWORDS[keyword as keyof Schema](value)) listener.onMalformed?.(keyword);
    else if (keyword === "properties") {
      schema.properties = Object.fromEntries(
        Object.entries<Fields>(value).map(([key, inner]) => [key, read(inner)]),
      );
    } else if (keyword.endsWith("Of") && Array.isArray(value)) schema[keyword] = value.map(read);
    else schema[keyword] = isFields(value) && keyword !== "default" ? read(value) : value;
  }
  if (schema.$ref !== undefined) {
    schema.$ref = schema.$ref.replace("#/components/schemas/", "");
    listener.onReference?.(schema.$ref);
  }
  // OpenAPI wraps a reference in `allOf` only to give it a description or a default.
  const { allOf, ...others } = schema;
  return allOf?.length === 1 && allOf[0].$ref ? { ...allOf[0], ...others } : schema;
}
