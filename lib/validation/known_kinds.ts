import type { Manifest } from "../core/object.ts";
import { didYouMean } from "../core/suggest.ts";
import { isCrd, schemaOf, versionsOf } from "./crd.ts";
import type { Schema } from "./schema.ts";
import type { SavedKind, Schemas } from "./schema_file.ts";

export interface KnownKind extends Omit<SavedKind, "definition"> {
  apiVersion: string;
  schema: Schema;
  /** It was saved by a release that left CEL rules out. */
  lacksRules?: boolean;
}

/** The kinds that the cluster would serve once the CRDs of the input were applied. */
export class KnownKinds {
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
