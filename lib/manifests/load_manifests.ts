import { mapConcurrently } from "../core/concurrency.ts";
import { startRead } from "../core/deadline.ts";
import { type Problem, throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { type OptionRules, READ_LIMITS, type ReadLimits } from "../core/options.ts";
import { FLAG } from "../core/rules.ts";
import { isBlankText, noteBlankFiles, noteShallowFolders } from "./blank_files.ts";
import { Allowance, LimitError, noteProblem } from "./limits.ts";
import { type FolderListing, listFolder } from "./list_folder.ts";
import { type Checked, MANIFEST_DEFAULTS, Normalizer } from "./normalize.ts";
import type { ParseManifestsOptions } from "./parse_manifests.ts";
import { readPieces } from "./read_text.ts";
import { isFolder, reading, type Source, toSource } from "./source.ts";
import { type DocumentText, splitDocuments } from "./split_documents.ts";

/** Options of {@link loadManifests}. */
export interface LoadManifestsOptions extends ReadLimits, Pick<ParseManifestsOptions, "defaults"> {
  /**
   * Read subfolders too.
   * @default false
   */
  recursive?: boolean;
}

const OPTIONS: OptionRules<LoadManifestsOptions> = {
  recursive: FLAG,
  defaults: MANIFEST_DEFAULTS,
  ...READ_LIMITS,
};

/**
 * Reads manifests as `kubectl -f` does. Each object remembers its file and line for later error
 * messages.
 *
 * @example Read a folder
 * ```ts
 * import { loadManifests } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const folder = await Deno.makeTempDir();
 * await Deno.writeTextFile(`${folder}/shop.yaml`, "{apiVersion: v1, kind: Namespace}");
 * const [namespace] = await loadManifests(folder, { defaults: { name: "shop" } });
 * assert.equal(namespace?.metadata?.name, "shop");
 * await Deno.remove(folder, { recursive: true });
 * ```
 *
 * @param paths Files, folders, URLs, or `-` for standard input. A folder gives its `.yaml`, `.yml`
 * and `.json` files in name order.
 * @param options Whether to read subfolders, defaults, and a signal.
 * @returns The objects in the order read, with each list replaced by its items.
 * @throws {InputError} With every problem found. A path that yields no object is one, so that an
 * empty folder can never lead to pruning. A blank file in a folder is refused by `apply`, if it is
 * to prune.
 */
export async function loadManifests(
  paths: string | URL | readonly (string | URL)[],
  options: LoadManifestsOptions = {},
): Promise<Manifest[]> {
  using call = startRead(options, OPTIONS);
  const { manifests, problems } = await gatherManifests(paths, call);
  throwIfProblems(problems);
  return manifests;
}

/** `loadManifests` for a caller that has more checks to report together with these. */
export async function gatherManifests(
  paths: string | URL | readonly (string | URL)[],
  options: LoadManifestsOptions = {},
): Promise<Checked> {
  const allowance = new Allowance();
  const normalizer = new Normalizer(options.defaults);
  const { manifests, problems } = normalizer;
  const given = toArray(paths);
  if (given.length === 0) problems.push({ message: "Expected at least one path, received none" });
  if (given.indexOf("-") !== given.lastIndexOf("-")) {
    problems.push({ message: "Standard input can be read only once; give - once" });
    return { manifests, problems };
  }
  try {
    // Everything is read first, so that too much input is refused before any is parsed.
    const inputs: Input[] = [];
    for (const path of given) inputs.push(await readPath(path, allowance, options));
    for (const { files, ifEmpty } of inputs) {
      const before = manifests.length + problems.length;
      for (const file of files) {
        for (const problem of file.problems) problems.push(problem);
        normalizer.addDocuments(file.documents, allowance);
      }
      if (ifEmpty && manifests.length + problems.length === before) problems.push(ifEmpty);
    }
    noteBlankFiles(
      manifests,
      inputs.flatMap(({ files }) => files).flatMap((file) => file.blank ?? []),
    );
    noteShallowFolders(manifests, inputs.flatMap(({ shallow }) => shallow ?? []));
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return { manifests: [], problems: [...problems, ...error.problems] };
  }
  return { manifests, problems };
}

interface FileContent {
  documents: DocumentText[];
  problems: Problem[];
  /** Its name, if it is blank. */
  blank?: string;
}

/** What one path gave. */
interface Input {
  files: FileContent[];
  ifEmpty?: Problem;
  /** Its name, if it is a folder whose subfolders were left out unasked. */
  shallow?: string;
}

const FILES_AT_ONCE = 16;

async function readPath(
  path: string | URL,
  allowance: Allowance,
  { recursive, signal }: LoadManifestsOptions,
): Promise<Input> {
  const read = async (source: Source): Promise<FileContent> => {
    const content: FileContent = { documents: [], problems: [] };
    try {
      const pieces = await readPieces(source, allowance, signal);
      content.documents = splitDocuments(pieces, source.name, allowance);
      if (pieces.every(isBlankText)) content.blank = source.name;
    } catch (error) {
      noteProblem(error, content.problems);
    }
    return content;
  };

  const problems: Problem[] = [];
  try {
    const source = toSource(path);
    const folder = await isFolder(source)
      ? await reading(source, () => listFolder(source.name, !!recursive, problems))
      : undefined;
    const sources = folder?.files.map((name): Source => ({ type: "path", name })) ?? [source];
    const files = await mapConcurrently(sources, FILES_AT_ONCE, read);
    const ifEmpty = { file: source.name, message: `Found no objects${whyEmpty(folder)}` };
    const shallow = folder?.hasSubfolders && recursive === undefined ? source.name : undefined;
    return { files: [{ documents: [], problems }, ...files], ifEmpty, shallow };
  } catch (error) {
    noteProblem(error, problems);
    return { files: [{ documents: [], problems }] };
  }
}

function whyEmpty(folder: FolderListing | undefined): string {
  if (!folder || folder.files.length > 0) return ": there are only blank documents or empty lists";
  const advice = folder.hasSubfolders ? "; to read its subfolders, use -R or recursive: true" : "";
  return `: the folder has no .yaml, .yml or .json file${advice}`;
}
