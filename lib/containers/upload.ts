import type { Buffer } from "node:buffer";
import { throwIfAborted } from "../core/deadline.ts";
import { FailedError, InputError, KeelsonError, messageOf } from "../core/errors.ts";
import { archiveOf, listEntries } from "./pack.ts";
import { askShell, describeExit, NoProgramError, runCommand } from "./run_command.ts";
import {
  IsFolderError,
  noTarError,
  runTar,
  splitRemote,
  STAGING_PREFIX,
  type Transfer,
} from "./transfer.ts";
import { commandsFor, type Existing, planUpload, quote, RECEIVER } from "./upload_plan.ts";

/** Prints `folder`, the real path of anything else that is there, or nothing. */
const SURVEY =
  'if [ -d "$1" ]; then echo folder; elif [ -e "$1" -o -h "$1" ]; then readlink -f -- "$1"; fi; :';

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
