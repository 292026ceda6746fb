import type { Problem } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { refOf } from "../core/ref.ts";
import { ANY, FLAG } from "../core/rules.ts";
import { type Checked, normalizeManifests } from "../manifests/normalize.ts";
import { originOf } from "../core/origin.ts";
import { checkBuiltIn } from "./built_in.ts";
import { checkCrd, isCrd } from "./crd.ts";
import { checkCustomResource } from "./custom_resource.ts";
import { Findings, type ValidationFinding } from "./findings.ts";
import { KnownKinds } from "./known_kinds.ts";
import { checkNames } from "./metadata.ts";
import { checkSchemas, type Schemas } from "./schema_file.ts";

/** Options of {@link validateManifests}. */
export interface ValidateManifestsOptions {
  /**
   * What the target cluster accepts, from {@link loadSchemas} or {@link pullSchemas}.
   * @default only the CRDs among the manifests
   */
  schemas?: Schemas;
  /**
   * Whether an unknown field is an error. Otherwise it is a warning.
   * @default true
   */
  strict?: boolean;
  /**
   * Make a kind with no schema a warning. Otherwise it is an error.
   * @default false
   */
  allowMissingSchemas?: boolean;
}

const OPTIONS: OptionRules<ValidateManifestsOptions> = {
  schemas: ANY,
  strict: FLAG,
  allowMissingSchemas: FLAG,
};

/** The outcome of {@link validateManifests}. */
export interface ValidationReport {
  /** Whether no finding is an error. */
  valid: boolean;
  /** How many objects were checked against a schema. */
  checked: number;
  /** Errors and warnings: first about malformed input, then about each object in input order. */
  findings: ValidationFinding[];
}

/**
 * Checks manifests with no cluster, against saved schemas and the CRDs among them. It finds what
 * the server's strict dry run would of keys, types and schema rules, but runs no CEL rule, no
 * admission and few of the rules that the server has in code.
 *
 * @example Catch a misspelt field
 * ```ts ignore
 * import { loadSchemas, validateManifests } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const schemas = await loadSchemas("schemas.json");
 * const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, dta: {} };
 * const { valid, findings } = validateManifests(settings, { schemas });
 * assert.equal(valid, false);
 * assert.equal(findings[0]?.message, 'Unknown field; did you mean "data"?');
 * ```
 *
 * @param manifests One object or several. Those that were read from text give their file and line.
 * @param options The schemas, and how strict to be.
 * @returns The verdict and every finding. A faulty manifest is a finding, not an exception.
 * @throws {InputError} If the options are wrong.
 */
export function validateManifests(
  manifests: Manifest | readonly Manifest[],
  options: ValidateManifestsOptions = {},
): ValidationReport {
  return validateInput(normalizeManifests(toArray(manifests)), options);
}

/** `validateManifests` for input that has been read, with what could not be read as findings. */
export function validateInput(
  { manifests, problems }: Checked,
  options: ValidateManifestsOptions,
): ValidationReport {
  checkOptions(options, OPTIONS);
  const { schemas, strict = true, allowMissingSchemas = false } = options;
  const kinds = new KnownKinds(schemas === undefined ? schemas : checkSchemas(schemas), manifests);
  const all = problems.map(asFinding);
  let checked = 0;
  for (const manifest of manifests) {
    const findings = new Findings(strict);
    const kind = kinds.find(manifest);
    if (typeof kind === "string") {
      findings.add("no-schema", [], kind, allowMissingSchemas ? "warning" : "error");
    } else {
      checked++;
      const object = { ...manifest, apiVersion: kind.apiVersion };
      if (kind.custom) checkCustomResource(object, kind.schema, Boolean(kind.status), findings);
      else checkBuiltIn(object, kind.schema, [], { definitions: kinds.definitions, findings });
      checkNames(object, Boolean(kind.custom), findings);
      // Its rules would only repeat a wrong key or type in other words.
      if (isCrd(object) && !findings.firstError) checkCrd(object, findings);
    }
    const place = { ...originOf(manifest), ref: refOf(manifest) };
    for (const finding of findings.all) all.push({ ...place, ...finding });
  }
  return { valid: all.every(({ severity }) => severity !== "error"), checked, findings: all };
}

function asFinding({ message, ...place }: Problem): ValidationFinding {
  return { ...place, severity: "error", reason: "malformed", path: "", message };
}
