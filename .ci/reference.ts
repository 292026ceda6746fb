// Writes docs/reference/cli.md from the table of commands: `deno task docs`.
import { COMMANDS } from "../cli/commands.ts";
import * as shared from "../cli/flags.ts";
import { flagRows } from "../cli/help.ts";
import { columns } from "../cli/terminal.ts";

export const PAGE = new URL("../docs/reference/cli.md", import.meta.url);
const MARK = "<!-- The rest is written by `deno task docs`. -->";
const LOCK_FLAGS = Object.fromEntries(
  Object.entries(shared.CLUSTER_WRITE_FLAGS).filter(([name]) => name.includes("lock")),
);
const GROUPS = {
  "Cluster flags": shared.CLUSTER_FLAGS,
  "Write flags": shared.WRITE_FLAGS,
  "Lock flags": LOCK_FLAGS,
};

const block = (language, lines) => ["", "```" + language, ...lines, "```"];

/** The hand-written top of the page, followed by every command. */
export async function reference() {
  const lines = [(await Deno.readTextFile(PAGE)).split(MARK)[0] + MARK];
  for (const [title, flags] of Object.entries(GROUPS)) {
    lines.push("", `## ${title}`, ...block("text", columns(flagRows(flags))));
  }
  for (const [name, load] of Object.entries(COMMANDS)) {
    const { summary, usage, examples, flags } = (await load()).default;
    const groups = Object.entries(GROUPS).filter(([, group]) =>
      Object.keys(group).every((flag) => flags[flag] === group[flag])
    );
    const own = Object.entries(flags).filter(([flag]) =>
      !groups.some(([, group]) => flag in group)
    );
    const rows = columns(flagRows(Object.fromEntries(own)));
    const more = groups.length > 0
      ? [`and the ${groups.map(([title]) => title.split(" ")[0].toLowerCase()).join(", ")} flags`]
      : [];
    lines.push(
      ...["", `## ${name}`, "", `${summary}.`],
      ...block("text", [
        `keelson ${name} ${usage}`.trim(),
        ...[...rows, ...more].map((row) => `  ${row}`),
      ]),
      ...block("sh", examples),
    );
  }
  return `${lines.join("\n")}\n`;
}

if (import.meta.main) await Deno.writeTextFile(PAGE, await reference());
