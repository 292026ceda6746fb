import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { normalizeManifests } from "../manifests/normalize.ts";
import { bundle } from "./libraries.ts";
import {
  validateInput,
  type ValidateManifestsOptions,
  type ValidationReport,
} from "./validate_input.ts";

declare const require: (specifier: string) => unknown;

// A bundler follows these calls. They are here so that no other script's bundle grows.
function requireFromBundle(name: string): unknown {
  try {
    if (name === "re2js") return require("npm:re2js@2.12.0");
    if (name === "@bufbuild/cel") return require("npm:@bufbuild/cel@0.6.2");
    return require("npm:@bufbuild/cel@0.6.2/ext");
  } catch {
    return undefined;
  }
}

/**
 * Checks manifests with no cluster, against saved schemas and the CRDs among them. It finds what
 * the server's strict dry run would of keys, types, schemas and CEL rules, but runs no admission
 * and only the commonest of the rules that the server has in code.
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
  bundle.require = requireFromBundle;
  return validateInput(normalizeManifests(toArray(manifests)), options);
}
