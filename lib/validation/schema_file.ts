import { startRead } from "../core/deadline.ts";
import { InputError, KeelsonError } from "../core/errors.ts";
import { describeType, isFields, parseJson, stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { READ_LIMITS, type ReadLimits } from "../core/options.ts";
import { readText } from "../manifests/read_text.ts";
import { explain, fileSystem, toSource } from "../manifests/source.ts";
import { toSchema } from "./schema.ts";

export const FORMAT = "keelson-schemas";
export const FORMAT_VERSION = 1;

/** What one cluster accepts, from {@link pullSchemas} or {@link loadSchemas}. It is plain JSON. */
export interface Schemas {
  /** Marks the file. */
  format: "keelson-schemas";
  /** The version of the layout. Every later release reads every earlier one. */
  formatVersion: number;
  /** The version of the cluster, such as `v1.34.3`. */
  kubernetesVersion: string;
  /** The API versions that the cluster listed but gave no schemas, or not all schemas, for. */
  unavailable: string[];
  /** The kinds, by API version and then by name. Their content is private to the format. */
  kinds: Record<string, Record<string, unknown>>;
  /** The schemas that the kinds refer to. Their content is private to the format. */
  definitions: Record<string, unknown>;
}

/** One entry of `Schemas.kinds`. */
export interface SavedKind {
  definition: string;
  /** A CRD defines it, so the server judges it by the schema and not by Go types. */
  custom?: boolean;
  /** Its status is a subresource, which a write to the object ignores. */
  status?: boolean;
  /** Its objects are in namespaces. The first release did not save this. */
  namespaced?: boolean;
}

/**
 * Reads the schemas that {@link saveSchemas} or `keelson schema pull` wrote.
 *
 * @example Check a folder with no cluster
 * ```ts ignore
 * import { loadManifests, loadSchemas, validateManifests } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const schemas = await loadSchemas("schemas.json");
 * assert.deepEqual(validateManifests(await loadManifests("deploy/"), { schemas }).findings, []);
 * ```
 *
 * @param path A file, a URL, or `-` for standard input.
 * @param options A signal.
 * @returns The schemas, for {@link validateManifests}.
 * @throws {InputError} If the file is unreadable, damaged, or from a release with a newer format.
 */
export async function loadSchemas(
  path: string | URL,
  options: ReadLimits = {},
): Promise<Schemas> {
  using call = startRead(options, READ_LIMITS);
  const text = await readText(path, call);
  const file = toSource(path).name;
  let content: unknown;
  try {
    content = parseJson(text);
  } catch {
    refuse(file, "it is not JSON, or is cut short");
  }
  return checkSchemas(content, file);
}

/**
 * Writes schemas to a file, which is at every moment either the old one or the whole new one.
 *
 * @example Keep a cluster's schemas for CI
 * ```ts ignore
 * import { connect, pullSchemas, saveSchemas } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * await saveSchemas("schemas.json", await pullSchemas(cluster));
 * ```
 *
 * @param path The file, in a folder that exists.
 * @param schemas What {@link pullSchemas} gave.
 * @throws {KeelsonError} If the file cannot be written.
 */
export async function saveSchemas(path: string | URL, schemas: Schemas): Promise<void> {
  const { type, name } = toSource(path);
  if (type !== "path") throw new InputError(`Cannot save the schemas to ${name}: give a file`);
  const text = `${formatSchemas(checkSchemas(schemas))}\n`;
  const { realpath, rename, stat, unlink, writeFile } = fileSystem().promises;
  let staged: string | undefined;
  try {
    // Renaming over a link or a device would replace it, not what it leads to.
    const existing = await stat(name).catch(() => undefined);
    if (existing && !existing.isFile()) throw new InputError("it is not a regular file");
    const target = existing ? await realpath(name) : name;
    staged = `${target}.${crypto.randomUUID()}.tmp`;
    await writeFile(staged, text, { flag: "wx" });
    await rename(staged, target);
  } catch (cause) {
    if (staged) await unlink(staged).catch(() => {});
    throw new KeelsonError(`Cannot save the schemas to ${name}: ${explain(cause)}`, { cause });
  }
}

/** JSON with one API version or definition a line, so that a new pull gives a readable diff. */
export function formatSchemas({ kinds, definitions, ...header }: Schemas): string {
  const lines = (members: Fields): string =>
    Object.keys(members).sort()
      .map((key) => `${stringifyJson(key)}:${stringifyJson(members[key])}`).join(",\n");
  return `${stringifyJson(header).slice(0, -1)},\n"kinds":{\n${lines(kinds)}\n},\n` +
    `"definitions":{\n${lines(definitions)}\n}}`;
}

// Spares a script that validates many times from checking the same schemas again.
const sound = new WeakMap<object, Schemas>();

/** The schemas, once every part that validation reads is known to have the right shape. */
export function checkSchemas(content: unknown, file?: string): Schemas {
  if (!isFields(content) || content.format !== FORMAT) {
    if (file !== undefined) refuse(file, "it is not a schema file");
    throw new InputError(
      `Expected the schemas from await loadSchemas() or await pullSchemas(), received ${
        describeType(content)
      }`,
    );
  }
  if (sound.has(content)) return sound.get(content)!;
  const { formatVersion, kubernetesVersion, unavailable, kinds, definitions } = content;
  if (Number.isInteger(formatVersion) && formatVersion > FORMAT_VERSION) {
    const message = `Cannot use the schemas: they have format ${formatVersion}, and this release ` +
      `reads up to ${FORMAT_VERSION}; upgrade Keelson, or pull them again with this release`;
    throw new InputError([{ file, message }]);
  }
  const expect = (holds: boolean, part: string): void => {
    if (!holds) refuse(file, `${part} is damaged`);
  };
  expect(formatVersion === FORMAT_VERSION, "formatVersion");
  expect(typeof kubernetesVersion === "string" && Array.isArray(unavailable), "the header");
  expect(isFields(kinds) && isFields(definitions), "the list of kinds or definitions");
  const isDefined = (name: string): boolean => Object.hasOwn(definitions, name);
  for (const [apiVersion, served] of Object.entries(kinds)) {
    const holds = isFields(served) && Object.values(served).every((k) => isDefined(k?.definition));
    expect(holds, `the entry for ${apiVersion}`);
  }
  const checked = Object.entries<Fields>(definitions).map(([name, definition]) => {
    const part = `the definition ${name}`;
    expect(isFields(definition), part);
    return [
      name,
      toSchema(definition, {
        descriptions: true,
        onMalformed: () => expect(false, part),
        onReference: (target) => expect(isDefined(target), part),
      }),
    ];
  });
  const schemas = { ...content, definitions: Object.fromEntries(checked) } as Schemas;
  sound.set(content, schemas).set(schemas, schemas);
  return schemas;
}

function refuse(file: string | undefined, cause: string): never {
  const message = `Cannot use the schemas: ${cause}; make the file with keelson schema pull`;
  throw new InputError([{ file, message }]);
}
