import { malformedAnnotations } from "../core/annotations.ts";
import type { Problem } from "../core/errors.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { originOf } from "../core/origin.ts";
import { refOf } from "../core/ref.ts";
import { ANY, FLAG } from "../core/rules.ts";
import { scrubber } from "../core/scrub.ts";
import { secretsOf } from "../core/secrets.ts";
import type { Checked } from "../manifests/normalize.ts";
import { checkBuiltIn } from "./built_in.ts";
import { checkCrd, isCrd } from "./crd.ts";
import { checkCustomResource } from "./custom_resource.ts";
import { Findings, type ValidationFinding } from "./findings.ts";
import { KnownKinds } from "./known_kinds.ts";
import { checkNames } from "./metadata.ts";
import type { Mask } from "./rules.ts";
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

const PULL_AGAIN = "Cannot check CEL rules of this kind: an earlier release saved the schemas " +
  "without them; run keelson schema pull again";

/** The outcome of {@link validateManifests}. */
export interface ValidationReport {
  /** Whether no finding is an error. */
  valid: boolean;
  /** How many objects were checked against a schema. */
  checked: number;
  /** How many CEL rules and patterns could not be evaluated. A warning names each. */
  uncheckedRules: number;
  /** Errors and warnings: first about malformed input, then about each object in input order. */
  findings: ValidationFinding[];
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
  let scrub: Mask | undefined;
  const mask: Mask = (text) => (scrub ??= scrubber(secretsOf(manifests)))(text);
  let checked = 0;
  for (const manifest of manifests) {
    const findings = new Findings(strict);
    const kind = kinds.find(manifest);
    if (typeof kind === "string") {
      findings.add("no-schema", [], kind, allowMissingSchemas ? "warning" : "error");
    } else {
      checked++;
      if (kind.lacksRules) findings.add("no-schema", [], PULL_AGAIN, "warning");
      // Once for each kind is enough.
      kind.lacksRules = false;
      const object = { ...manifest, apiVersion: kind.apiVersion };
      if (kind.custom) checkCustomResource(object, kind, mask, findings);
      else checkBuiltIn(object, kind.schema, [], { definitions: kinds.definitions, findings });
      checkNames(object, Boolean(kind.custom), findings);
      // Its rules would only repeat a wrong key or type in other words.
      if (isCrd(object) && !findings.firstError) checkCrd(object, findings);
    }
    for (const { key, expected } of malformedAnnotations(manifest)) {
      findings.invalid(["metadata", "annotations", key], `Expected ${expected}`);
    }
    const place = { ...originOf(manifest), ref: refOf(manifest) };
    for (const finding of findings.all) all.push({ ...place, ...finding });
  }
  const valid = all.every(({ severity }) => severity !== "error");
  const uncheckedRules = all.filter(({ reason }) => reason === "unchecked-rule").length;
  return { valid, checked, uncheckedRules, findings: all };
}

function asFinding({ message, ...place }: Problem): ValidationFinding {
  return { ...place, severity: "error", reason: "malformed", path: "", message };
}
