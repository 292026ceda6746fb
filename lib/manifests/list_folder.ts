import type { Dirent } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { Problem } from "../core/errors.ts";
import { fileSystem, unreadable } from "./source.ts";

const MANIFEST_NAME = /\.(?:ya?ml|json)$/i;

export interface FolderListing {
  files: string[];
  /** Whether any subfolder was left out for want of `recursive`. */
  hasSubfolders: boolean;
}

/** The manifest files of a folder in name order, each once however many links lead to it. */
export async function listFolder(
  root: string,
  recursive: boolean,
  problems: Problem[],
): Promise<FolderListing> {
  const { readdir, realpath, stat } = fileSystem().promises;
  const listing: FolderListing = { files: [], hasSubfolders: false };
  const realRoot = await realpath(resolve(root));
  const seen = new Set([realRoot]);

  const visit = async (path: string, realPath: string, entry: Dirent): Promise<void> => {
    const real = entry.isSymbolicLink() ? await realpath(resolve(path)) : realPath;
    const target = entry.isSymbolicLink() ? await stat(path) : entry;
    if (seen.has(real)) return;
    if (!target.isDirectory()) {
      if (!MANIFEST_NAME.test(entry.name)) return;
      seen.add(real);
      listing.files.push(path);
      return;
    }
    // kubectl follows no link to a folder, and one that leads outside could bring in anything.
    if (!real.startsWith(join(realRoot, sep))) return;
    seen.add(real);
    if (recursive) await walk(path, real);
    else listing.hasSubfolders = true;
  };

  const walk = async (folder: string, realFolder: string): Promise<void> => {
    const entries = await readdir(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      // A ConfigMap volume keeps its versions in `..data` and the like, and links to the current one.
      if (entry.name.startsWith("..")) continue;
      const path = join(folder, entry.name);
      try {
        await visit(path, join(realFolder, entry.name), entry);
      } catch (error) {
        const isStrayLink = entry.isSymbolicLink() && !MANIFEST_NAME.test(entry.name);
        if (!isStrayLink) problems.push(...unreadable(path, error).problems);
      }
    }
  };

  await walk(root, realRoot);
  return listing;
}
