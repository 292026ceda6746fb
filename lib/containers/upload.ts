// An upload is unpacked in a staging folder inside each folder that it adds to, and is moved into
// place only once the archive's last entry has come. So each move is a rename on one file system.
import type { Buffer } from "node:buffer";
import { constants } from "node:fs";
import { posix } from "node:path";
import { throwIfAborted } from "../core/deadline.ts";
import { FailedError, InputError, KeelsonError, messageOf } from "../core/errors.ts";
import { archiveOf, type Entry, listEntries } from "./pack.ts";
import { askShell, describeExit, NoProgramError, runCommand } from "./run_command.ts";
import {
  IsFolderError,
  noTarError,
  OWNER_ACCESS,
  PERMISSIONS,
  runTar,
  splitRemote,
  STAGING_PREFIX,
  type Transfer,
} from "./transfer.ts";

/** Prints `folder`, the real path of anything else that is there, or nothing. */
const SURVEY =
  'if [ -d "$1" ]; then echo folder; elif [ -e "$1" -o -h "$1" ]; then readlink -f -- "$1"; fi; :';

/** What is already at a name in the container. */
interface Existing {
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
const RECEIVER = `nl='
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

/** Looks at both ends first, so that a wrong path is found before anything is sent. */
export async function upload(transfer: Transfer, local: string, remote: string): Promise<void> {
  const { cluster, options, tally } = transfer;
  const listed = await listEntries(local, transfer).catch((cause) => {
    throwIfAborted(options.signal);
    if (cause instanceof KeelsonError) throw cause;
    throw new InputError(`Cannot copy ${local}: ${messageOf(cause)}`, { cause });
  });
  const container = await transfer.container();
  const [survey] = await Promise.all([
    askShell(cluster, container, [SURVEY, remote.replace(/(?<=.)\/+$/s, "")], options),
    runCommand(cluster, container, ["tar", "--help"], options).catch((error) => {
      throw error instanceof NoProgramError ? noTarError(container) : error;
    }),
  ]);
  if (!survey) {
    throw new FailedError(
      `Cannot copy: ${container.label} has no sh, which is needed to check that it all arrived; ` +
        "use a container that has one and shares the volume",
    );
  }
  const { shell, answer } = survey;
  const isFolder = answer === "folder";
  if (listed[0]!.type === "file" && (isFolder || remote.endsWith("/"))) {
    throw new IsFolderError(remote);
  }
  const { folder, name: root } = splitRemote(isFolder ? `${remote}/.` : answer || remote);
  const entries = listed.slice(isFolder ? 1 : 0)
    .map((entry) => ({ ...entry, name: (isFolder ? "." : `./${root}`) + entry.name }));
  const names = entries.map(({ name }) => name);
  const existing = answer ? await findExisting(transfer, shell, folder, names) : new Map();
  const stage = STAGING_PREFIX + crypto.randomUUID();
  const { script, archive } = planUpload(folder, entries, existing, stage);
  if (archive.length === 0) return;
  async function* stdin(): AsyncGenerator<string | Buffer> {
    yield `${script}\n`;
    yield* archiveOf(archive, tally);
  }
  await runTar(transfer, [shell, "-c", RECEIVER], { shell, stdin: stdin() });
}

async function findExisting(
  { cluster, container, options }: Transfer,
  shell: string,
  folder: string,
  names: string[],
): Promise<Map<string, Existing>> {
  // No name has two slashes in a row.
  const stat = "stat -c '%f %u:%g %h %n//'";
  const script = [
    `cd -P ${quote(folder)} && ${stat} . >/dev/null || exit`,
    ...commandsFor(stat, names, "2>/dev/null || :"),
  ];
  const decoder = new TextDecoder();
  let text = "";
  const exit = await runCommand(cluster, await container(), [shell], {
    ...options,
    shell,
    stdin: [`nl='\n'\n${script.join("\n")}\n`],
    stdout: (data) => text += decoder.decode(data, { stream: true }),
  });
  if (exit.code !== 0) throw new FailedError(`Cannot copy to ${folder}: sh ${describeExit(exit)}`);
  const found = text.matchAll(/(\w+) (\d+:\d+) (\d+) (.*?)\/\/\n/gs);
  return new Map([...found].map(([, mode, owner, links, name]) => [
    name!,
    { mode: parseInt(mode!, 16), owner: owner!, links: Number(links) },
  ]));
}

/** Commands for {@link RECEIVER} that each take some of the names. */
function commandsFor(start: string, names: string[], end = ""): string[] {
  return Array.from({ length: Math.ceil(names.length / NAMES_PER_COMMAND) }, (_, i) => {
    const some = names.slice(i * NAMES_PER_COMMAND, (i + 1) * NAMES_PER_COMMAND);
    return `${start} ${some.map(quote).join(" ")} ${end}`;
  });
}

/** One word on one line, which no command takes for a flag. */
function quote(path: string): string {
  const word = /^\.?\//.test(path) ? path : `./${path}`;
  return `'${word.replaceAll("'", `'\\''`).replaceAll("\n", `'"$nl"'`)}'`;
}

/** Every name starts with `./`, which is the folder `base`. `stage` names the staging folders. */
function planUpload(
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
