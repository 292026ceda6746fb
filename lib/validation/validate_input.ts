import { malformedAnnotations } from "../core/annotations.ts";
import type { Problem } from "../core/errors.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { originOf } from "../core/origin.ts";
import { refOf } from "../core/ref.ts";
import { ANY, FLAG } from "../core/rules.ts";
import { scrubber } from "../core/scrub.ts";
import { secretsOf } from "../core/secrets.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Checked } from "../manifests/normalize.ts";
import { checkBuiltIn } from "./built_in.ts";
import { checkCrd, isCrd, schemaOf, versionsOf } from "./crd.ts";
import { checkCustomResource } from "./custom_resource.ts";
import { Findings, type ValidationFinding } from "./findings.ts";
import { checkNames } from "./metadata.ts";
import type { Mask } from "./rules.ts";
import type { Schema } from "./schema.ts";
import { checkSchemas, type SavedKind, type Schemas } from "./schema_file.ts";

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

interface KnownKind extends Omit<SavedKind, "definition"> {
  apiVersion: string;
  schema: Schema;
  /** It was saved by a release that left CEL rules out. */
  lacksRules?: boolean;
}

/** The kinds that the cluster would serve once the CRDs of the input were applied. */
class KnownKinds {
  readonly definitions: Record<string, Schema>;
  readonly #byName = new Map<string, KnownKind[]>();
  readonly #schemas?: Schemas;

  constructor(schemas: Schemas | undefined, manifests: readonly Manifest[]) {
    this.#schemas = schemas;
    this.definitions = (schemas?.definitions ?? {}) as Record<string, Schema>;
    for (const [apiVersion, kinds] of Object.entries(schemas?.kinds ?? {})) {
      for (const [kind, saved] of Object.entries(kinds as Record<string, SavedKind>)) {
        const { definition, custom, status } = saved;
        const schema: Schema = custom ? this.definitions[definition]! : { $ref: definition };
        const lacksRules = custom && !schema["x-kubernetes-validations"];
        const known = { apiVersion, schema, custom, status, lacksRules };
        this.#byName.set(kind, [...this.#named(kind), known]);
      }
    }
    for (const crd of manifests.filter(isCrd)) this.#define(crd);
  }

  /** The kind of an object, or why there is no schema for it. */
  find({ apiVersion, kind = "" }: Manifest): KnownKind | string {
    const versions = this.#named(kind);
    const [found, ...others] = versions.filter((it) => !apiVersion || it.apiVersion === apiVersion);
    if (found && others.length === 0) return found;

    const start = `No schema for ${apiVersion ? `${apiVersion} ` : ""}${kind}`;
    if (this.#schemas?.unavailable.includes(apiVersion ?? "")) {
      return `${start}: that API was unavailable when the schemas were pulled; pull them again`;
    }
    if (versions.length > 0) {
      return `${start}: use the apiVersion ${versions.map((it) => it.apiVersion).join(" or ")}`;
    }
    const served = [...this.#byName.keys()].filter((name) => this.#named(name).length > 0);
    const advice = this.#schemas
      ? ": add its CRD to the input, or pull the schemas of a cluster that serves it"
      : ": give the schemas that keelson schema pull saves, or add its CRD to the input";
    return start + (didYouMean(kind, served) || advice);
  }

  #named(kind: string): KnownKind[] {
    return this.#byName.get(kind) ?? [];
  }

  /** Replaces every saved version of the kind, as applying the CRD would. */
  #define(crd: Manifest): void {
    const { group, names } = crd.spec ?? {};
    if (typeof group !== "string" || typeof names?.kind !== "string") return;
    const defined = versionsOf(crd).flatMap((version) => {
      const schema = version.served && typeof version.name === "string" && schemaOf(version);
      if (!schema) return [];
      const status = Boolean(version.subresources?.status);
      return [{ apiVersion: `${group}/${version.name}`, schema, custom: true, status }];
    });
    const kept = this.#named(names.kind).filter((it) => !it.apiVersion.startsWith(`${group}/`));
    this.#byName.set(names.kind, [...kept, ...defined]);
  }
}
