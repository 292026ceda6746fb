import { unicodeEscape } from "../core/escape.ts";
import { getOwn, isFields } from "../core/json.ts";
import type { Schema } from "../validation/schema.ts";
import type { TypeNames } from "./type_names.ts";

const UNTYPED = "kinds.Untyped";
const INDENT = "  ";
const SCALARS = { string: "string", integer: "number", number: "number", boolean: "boolean" };
/** Kubernetes' own types, whose schemas say less than the server takes. */
const WELL_KNOWN = {
  "io.k8s.apimachinery.pkg.api.resource.Quantity": "kinds.Quantity",
  "io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime": "string | null",
  "io.k8s.apimachinery.pkg.apis.meta.v1.Time": "string | null",
  "io.k8s.apimachinery.pkg.util.intstr.IntOrString": "number | string",
};
/** What an embedded object may have, whether its schema says so or not. */
const EMBEDDED = { apiVersion: "string", kind: "string", metadata: "Partial<kinds.Metadata>" };

/** Writes schemas as TypeScript. Nothing from a schema is written but in quotes or in a comment. */
export class TypeWriter {
  readonly #referred = new Map<string, string>();

  constructor(readonly definitions: Record<string, Schema>, readonly names: TypeNames) {}

  /** An object type. `fixed` gives the types of fields that it must have, whatever the schema. */
  object(schema: Schema, isCustom: boolean, fixed: Record<string, string> = {}): string {
    const { properties = {}, required = [], additionalProperties: others } = schema;
    const implied = schema["x-kubernetes-embedded-resource"] ? EMBEDDED : {};
    const keys = new Set([
      ...Object.keys(fixed),
      ...Object.keys({ ...implied, ...properties }).sort(),
    ]);
    const members = [...keys].map((key) => {
      const field: Schema = getOwn(properties, key) ?? {};
      // The server fills in a custom resource's defaults before it looks for what is missing.
      const isRequired = required.includes(key) && !(isCustom && field.default !== undefined);
      const mark = isRequired || Object.hasOwn(fixed, key) ? "" : "?";
      // A literal that leaves out `constructor` or `valueOf` still has the one that it inherits.
      const isInherited = mark && key in Object.prototype;
      const type = getOwn(fixed, key) ?? getOwn(implied, key) ??
        (isInherited ? UNTYPED : this.#type(field, isCustom));
      const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key);
      return `${docComment(field.description)}${name}${mark}: ${type};`;
    });
    if (isFields(others) && keys.size === 0) {
      members.push(`[key: string]: ${this.#type(others, isCustom)};`);
    } else if (others || schema["x-kubernetes-preserve-unknown-fields"]) {
      members.push(`[key: string]: ${UNTYPED};`);
    } else if (keys.size === 0) {
      // The server drops every field of a custom resource's empty object, and none of a built-in's.
      members.push(`[key: string]: ${isCustom ? "never" : UNTYPED};`);
    }
    return `{\n${members.join("\n").replace(/^/gm, INDENT)}\n}`;
  }

  /** Declares the definitions that were referred to so far, and those that they refer to. */
  declarations(): string[] {
    const declared: string[] = [];
    for (const [definition, name] of this.#referred) {
      const schema = this.definitions[definition]!;
      declared.push(
        `${docComment(schema.description)}interface ${name} ${this.object(schema, false)}`,
      );
    }
    return declared;
  }

  #type(schema: Schema, isCustom: boolean): string {
    const type = this.#typeWithoutNull(schema, isCustom);
    return schema.nullable && type !== UNTYPED ? `${type} | null` : type;
  }

  #typeWithoutNull(schema: Schema, isCustom: boolean): string {
    if (schema.$ref !== undefined) return this.#reference(schema.$ref);
    const choices = schema.enum?.filter((value) => value !== null) ?? [];
    if (choices.length > 0 && choices.every((value) => typeof value !== "object")) {
      const literals = choices.map((value) => typeof value === "string" ? quote(value) : value);
      return [...new Set(literals)].join(" | ");
    }
    if (schema["x-kubernetes-int-or-string"]) return "number | string";
    if (schema.type === "array") {
      const item = this.#type(schema.items ?? {}, isCustom);
      return /^[\w.]+$|^\{[^]*\}$/.test(item) ? `${item}[]` : `(${item})[]`;
    }
    if (schema.type === "object" || schema.properties) return this.object(schema, isCustom);
    return getOwn(SCALARS, schema.type ?? "") ?? UNTYPED;
  }

  #reference(definition: string): string {
    const known = getOwn(WELL_KNOWN, definition);
    if (known) return known;
    const schema: Schema = getOwn(this.definitions, definition) ?? {};
    if (!schema.properties) return getOwn(SCALARS, schema.type ?? "") ?? UNTYPED;
    if (!this.#referred.has(definition)) {
      this.#referred.set(definition, this.names.claim(...definition.split(".").slice(-3)));
    }
    return this.#referred.get(definition)!;
  }
}

/** A string literal in printable ASCII. */
export function quote(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, unicodeEscape);
}

/** A comment and a line break, or nothing. The text can neither end it nor be a tag or a pragma. */
export function docComment(description = ""): string {
  const text = description.replace(/\r\n?/g, "\n").replace(/(?!\n)[\p{C}\p{Z}]/gu, " ")
    .replaceAll("*/", "*\\/").replace(/(?<!\w)@/g, "\\@").trim();
  if (!text.includes("\n")) return text && `/** ${text} */\n`;
  return `/**\n${text.split("\n").map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n`;
}
