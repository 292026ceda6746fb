import { join, resolve, sep } from "node:path";
import type { Problem } from "../core/errors.ts";
import { unreadable } from "./source.ts";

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
  const listing: FolderListing = { files: [], hasSubfolders: false };
  const realRoot = await Deno.realPath(resolve(root));
  const seen = new Set([realRoot]);

  const visit = async (path: string, realPath: string, entry: Deno.DirEntry): Promise<void> => {
    const real = entry.isSymlink ? await Deno.realPath(resolve(path)) : realPath;
    const { isDirectory } = entry.isSymlink ? await Deno.stat(path) : entry;
    if (seen.has(real)) return;
    if (!isDirectory) {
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
    const entries = await Array.fromAsync(Deno.readDir(folder));
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      // A ConfigMap volume keeps its versions in `..data` and the like, and links to the current one.
      if (entry.name.startsWith("..")) continue;
      const path = join(folder, entry.name);
      try {
        await visit(path, join(realFolder, entry.name), entry);
      } catch (error) {
        const isStrayLink = entry.isSymlink && !MANIFEST_NAME.test(entry.name);
        if (!isStrayLink) problems.push(...unreadable(path, error).problems);
      }
    }
  };

  await walk(root, realRoot);
  return listing;
}
