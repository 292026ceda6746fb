// An upload is unpacked in a staging folder inside each folder that it adds to, and is moved into
// place only once the archive's last entry has come. So each move is a rename on one file system.
import { constants } from "node:fs";
import { posix } from "node:path";
import { InputError } from "../core/errors.ts";
import type { Entry } from "./pack.ts";
import { OWNER_ACCESS, PERMISSIONS } from "./transfer.ts";

/** What is already at a name in the container. */
export interface Existing {
  /** With the bits of its type. */
  mode: number;
  /** `UID:GID`. */
  owner: string;
  links: number;
}

const NAMES_PER_COMMAND = 200;

/**
 * Runs the first line of its input, if that is whole, and leaves it the rest. `swap` renames staged
 * files over old ones. `fill` writes into one instead: a mount point, a hard link or another user's.
 */
export const RECEIVER = `nl='
'
swap() {
  owner=$1; shift
  { chown "$owner" "$@" && mv -f "$@" ..; } 2>/dev/null || fill "$@"
}
fill() {
  for name; do
    [ -e "$name" ] || continue
    cat "../$name" > "$stage" || exit
    cat "$name" > "../$name" || { cat "$stage" > "../$name"; exit 1; }
  done
}
trap '' PIPE
IFS= read -r script && eval "$script"`;

/** Commands for {@link RECEIVER} that each take some of the names. */
export function commandsFor(start: string, names: string[], end = ""): string[] {
  return Array.from({ length: Math.ceil(names.length / NAMES_PER_COMMAND) }, (_, i) => {
    const some = names.slice(i * NAMES_PER_COMMAND, (i + 1) * NAMES_PER_COMMAND);
    return `${start} ${some.map(quote).join(" ")} ${end}`;
  });
}

/** One word on one line, which no command takes for a flag. */
export function quote(path: string): string {
  const word = /^\.?\//.test(path) ? path : `./${path}`;
  return `'${word.replaceAll("'", `'\\''`).replaceAll("\n", `'"$nl"'`)}'`;
}

/** Every name starts with `./`, which is the folder `base`. `stage` names the staging folders. */
export function planUpload(
  base: string,
  entries: Entry[],
  existing: Map<string, Existing>,
  stage: string,
): { script: string; archive: Entry[] } {
  const archive: Entry[] = [];
  const stagedFolders = new Map<string, string>();
  const moves: { folder: string; name: string; command: string }[] = [];
  const restrictions: string[] = [];
  for (const entry of entries) {
    const old = existing.get(entry.name);
    const command = commandToPlace(entry, old, base);
    if (!command) continue;
    const [folder, name] = [posix.dirname(entry.name), posix.basename(entry.name)];
    const staged = `${stagedFolders.get(folder) ?? `${folder}/${stage}`}/${name}`;
    if (!stagedFolders.has(folder)) moves.push({ folder: `${folder}/${stage}`, name, command });
    let mode = old && command !== "mv -f" ? old.mode & PERMISSIONS : entry.mode;
    if (entry.type === "directory") {
      stagedFolders.set(entry.name, staged);
      // Only root can fill or move a folder that is read-only.
      if (~mode & OWNER_ACCESS) restrictions.push(`chmod ${mode.toString(8)} ${quote(entry.name)}`);
      mode |= OWNER_ACCESS;
    }
    archive.push({ ...entry, name: staged, mode });
  }
  if (moves.length === 0) return { script: "", archive };
  const last = `${moves[0]!.folder}/${stage}`;
  archive.push({ name: last, type: "file", mode: 0o600 });
  const byFolder = Map.groupBy(moves, ({ folder }) => folder);
  const script = [
    `set -e; cd -P ${quote(base)}; base=$PWD; stage=${stage}; umask 077`,
    `clean() { cd "$base"; ${commandsFor("rm -rf", [...byFolder.keys()], "|| :").join("; ")}; }`,
    "trap clean EXIT",
    ...commandsFor("mkdir", [...byFolder.keys()]),
    // busybox's tar applies the umask, unless it runs as root.
    `umask 0; tar -xmopf -; test -e ${quote(last)}`,
    ...[...byFolder].flatMap(([folder, own]) => [
      `cd "$base"/${quote(folder)}`,
      ...[...Map.groupBy(own, ({ command }) => command)].flatMap(([command, same]) =>
        commandsFor(command, same.map(({ name }) => name), command === "mv -f" ? ".." : "")
      ),
    ]),
    'cd "$base"',
    ...restrictions.reverse(),
  ];
  return { script: script.join("; "), archive };
}

/** None for a folder that is there already. */
function commandToPlace(
  { type, name }: Entry,
  old: Existing | undefined,
  base: string,
): string | undefined {
  if (!old) return "mv -f";
  const { S_IFMT, S_IFDIR, S_IFLNK, S_IFREG } = constants;
  const oldType = old.mode & S_IFMT;
  if (type === "directory") {
    if (oldType === S_IFDIR) return undefined;
  } else if (type === "file" && oldType === S_IFREG) {
    return old.links > 1 ? "fill" : `swap ${old.owner}`;
  } else if (oldType === S_IFREG || oldType === S_IFLNK) return "mv -f";
  const what = type === "directory" ? "folder" : "file";
  throw new InputError(
    `Cannot copy a ${what} to ${posix.join(base, name)}: it exists, and is not a ${what}`,
  );
}
