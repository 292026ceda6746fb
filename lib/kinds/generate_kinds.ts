import { InputError, throwIfProblems } from "../core/errors.ts";
import { isFields, jsonEqual, toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { checkOptions, type OptionRules } from "../core/options.ts";
import { formatRef, groupOf, refOf } from "../core/ref.ts";
import { ANY } from "../core/rules.ts";
import { normalizeManifests } from "../manifests/normalize.ts";
import { originOf } from "../core/origin.ts";
import { isCrd, versionsOf } from "../validation/crd.ts";
import { type Schema, toSchema } from "../validation/schema.ts";
import { checkSchemas, type SavedKind, type Schemas } from "../validation/schema_file.ts";
import { type KindVersion, TypeNames } from "./type_names.ts";
import { docComment, quote, TypeWriter } from "./type_writer.ts";

/** Options of {@link generateKinds}. */
export interface GenerateKindsOptions {
  /**
   * Also write every kind of a cluster, from {@link pullSchemas} or {@link loadSchemas}. A CRD
   * among the manifests replaces the cluster's.
   * @default only the CRDs among the manifests
   */
  schemas?: Schemas;
}

interface KindSchema extends KindVersion, Pick<SavedKind, "namespaced"> {
  schema: Schema;
}

const OPTIONS: OptionRules<GenerateKindsOptions> = { schemas: ANY };

// No one layout suits every project's line width and quotes, and a formatted copy would differ
// from the next one that is generated.
const HEADER = `// deno-fmt-ignore-file
// Written by \`keelson schema types\`. To change it, run that again.
import * as kinds from "@keelson/keelson/kinds";`;

/**
 * Writes a TypeScript module with a value and a type for each kind, like those of
 * `@keelson/keelson/kinds`. The same kinds give the same text, in whatever order they come.
 *
 * @example Type an operator's kinds
 * ```ts ignore
 * import { generateKinds, loadManifests } from "@keelson/keelson";
 *
 * await Deno.writeTextFile("kinds.ts", generateKinds(await loadManifests("crds/")));
 * ```
 *
 * @param manifests CRDs. Other objects among them are passed over.
 * @param options The schemas of a cluster.
 * @returns The text of the module.
 * @throws {InputError} If a CRD is malformed, two disagree, or there is no kind to write.
 */
export function generateKinds(
  manifests: Manifest | readonly Manifest[],
  options: GenerateKindsOptions = {},
): string {
  checkOptions(options, OPTIONS);
  const schemas = options.schemas === undefined ? undefined : checkSchemas(options.schemas);
  const definitions = (schemas?.definitions ?? {}) as Record<string, Schema>;
  const all = [...new Map([...savedKinds(schemas), ...definedKinds(manifests)]).values()].flat();
  if (all.length === 0) {
    throw new InputError("Cannot write types: the input has no CRD with a version that is served");
  }
  const names = new TypeNames();
  const writer = new TypeWriter(definitions, names);
  const kinds = [...names.claimForKinds(all)].map(([name, kind]) => declare(name, kind, writer));
  return `${[HEADER, ...kinds, ...writer.declarations()].join("\n\n")}\n`;
}

function declare(name: string, kind: KindSchema, writer: TypeWriter): string {
  const { schema, custom = false, namespaced } = kind;
  const type = { apiVersion: quote(kind.apiVersion), kind: quote(kind.kind) };
  const sent = [...namespaced ? ["metadata.namespace"] : [], ...defaulted(schema)];
  const parameters = sent.length > 0 ? `${name}, ${sent.sort().map(quote).join(" | ")}` : name;
  const comment = docComment(schema.description?.trim() || `${kind.kind} of ${kind.apiVersion}.`);
  return `${comment}export const ${name}: kinds.Kind<${parameters}> = kinds\n` +
    `  .defineKind(${type.apiVersion}, ${type.kind});\n\n` +
    `${comment}export interface ${name} ` +
    writer.object(schema, custom, { ...type, metadata: "kinds.Metadata" });
}

/** The paths of the fields that the server fills in. Lists are left out: a script adds to those. */
function defaulted({ properties = {} }: Schema): string[] {
  return Object.entries(properties).filter(([key]) => /^\w+$/.test(key)).flatMap(([key, field]) => [
    ...field.default === undefined || key === "metadata" ? [] : [key],
    ...defaulted(field).map((path) => `${key}.${path}`),
  ]);
}

/** The versions of each kind. */
function savedKinds(schemas: Schemas | undefined): Map<string, KindSchema[]> {
  const all = Object.entries(schemas?.kinds ?? {}).flatMap(([apiVersion, kinds]) =>
    Object.entries(kinds as Record<string, SavedKind>).map(([kind, saved]) => {
      const schema = schemas?.definitions[saved.definition] as Schema;
      return { ...saved, apiVersion, kind, schema };
    })
  );
  return Map.groupBy(all, ({ apiVersion, kind }) => `${groupOf(apiVersion)}/${kind}`);
}

function definedKinds(input: Manifest | readonly Manifest[]): Map<string, KindSchema[]> {
  const { manifests, problems } = normalizeManifests(toArray(input));
  const defined = new Map<string, KindSchema[]>();
  for (const crd of manifests.filter(({ kind }) => kind === "CustomResourceDefinition")) {
    const refuse = (cause: string): undefined => {
      const message = `Cannot write types for ${formatRef(refOf(crd))}: ${cause}`;
      problems.push({ ...originOf(crd), message });
    };
    const versions = servedVersions(crd, refuse);
    if (!versions) continue;
    const key = `${crd.spec.group}/${crd.spec.names.kind}`;
    if (jsonEqual(defined.get(key) ?? versions, versions)) defined.set(key, versions);
    else refuse("an earlier CRD defines the same kind differently");
  }
  throwIfProblems(problems);
  return defined;
}

function servedVersions(
  crd: Manifest,
  refuse: (cause: string) => undefined,
): KindSchema[] | undefined {
  const { group, names, scope } = crd.spec ?? {};
  const versions = versionsOf(crd);
  const isNamed = [group, names?.kind, ...versions.map(({ name }) => name)]
    .every((name) => typeof name === "string" && name !== "");
  if (!isCrd(crd)) return refuse("expected the apiVersion apiextensions.k8s.io/v1");
  if (!isNamed || versions.length === 0) {
    return refuse("it needs spec.group, spec.names.kind, and spec.versions with a name each");
  }
  if (scope !== "Namespaced" && scope !== "Cluster" && scope !== undefined) {
    return refuse(`expected the spec.scope Namespaced or Cluster, received "${scope}"`);
  }
  return versions.filter(({ served }) => served).map(({ name, schema }) => {
    const written = schema?.openAPIV3Schema;
    if (!isFields(written)) refuse(`version ${name} has no schema.openAPIV3Schema`);
    const onMalformed = (keyword: string): void =>
      refuse(`the schema of version ${name} has a malformed "${keyword}"`);
    return {
      apiVersion: `${group}/${name}`,
      kind: names.kind,
      custom: true,
      namespaced: scope === "Namespaced",
      schema: toSchema(isFields(written) ? written : {}, { descriptions: true, onMalformed }),
    };
  });
}
