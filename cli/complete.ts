import { getOwn } from "../lib/core/json.ts";
import { indexOfFirstWord, takesValue } from "./args.ts";
import type { CommandTable, Flags } from "./command.ts";
import { CLUSTER_FLAGS } from "./flags.ts";

/** What the last word of an unfinished command line could be. Nothing means a file name. */
export async function complete(table: CommandTable, line: string): Promise<string[]> {
  const words = line.trimStart().split(/\s+/).slice(1);
  const current = words.pop() ?? "";
  const typed = `${words.slice(indexOfFirstWord(words, CLUSTER_FLAGS)).join(" ")} `.trimStart();
  const name = Object.keys(table).find((name) => typed.startsWith(`${name} `));
  const candidates = name
    ? argumentsOf((await getOwn(table, name)()).default, words.at(-1) ?? "", current)
    : Object.keys(table)
      .filter((name) => name.startsWith(typed))
      .map((name) => name.slice(typed.length).replace(/ .*/, ""));
  return [...new Set(candidates)].map((candidate) => candidate.replace(/=[A-Z]+$/, "="))
    .filter((candidate) => candidate.startsWith(current));
}

function argumentsOf(
  { flags }: { flags: Flags },
  previous: string,
  current: string,
): readonly string[] {
  const all = Object.entries(flags);
  const [, open] =
    all.find(([name, { short }]) => previous === `--${name}` || previous === `-${short}`) ?? [];
  if (open && takesValue(open)) return open.choices ?? [];
  if (current.includes("=")) {
    return all.flatMap(([name, { choices = [] }]) =>
      choices.map((choice) => `--${name}=${choice}`)
    );
  }
  return current.startsWith("-") ? [...all.map(([name]) => `--${name}`), "--help"] : [];
}
