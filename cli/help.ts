import { takesValue } from "./args.ts";
import type { Command, CommandTable, Flag, Flags } from "./command.ts";
import { columns, type Line } from "./terminal.ts";

/** The commands under `group`, or all of them. */
export async function overview(table: CommandTable, group = ""): Promise<Line[]> {
  const rows = await Promise.all(
    Object.entries(table)
      .filter(([name]) => !group || name.startsWith(`${group} `))
      .map(async ([name, load]) => [name, (await load()).default.summary]),
  );
  return [
    "Keelson deploys to Kubernetes, says what changed, and waits until it works.",
    ...section("Usage", [`  keelson ${group && `${group} `}COMMAND [FLAGS]`]),
    ...section("Commands", columns(rows, "  ")),
    ...section("Exit codes", [
      "  0 done, 1 diff found differences or can-i says no, 2 bad usage or input, 3 failed,",
      "  4 timed out, 5 lock held elsewhere. exec passes on the code of what it ran",
    ]),
    "",
    "Run keelson COMMAND --help for its flags and examples.",
    ...group ? [] : [
      "kubectl's rollout status, rollout restart and rollout undo are wait, restart and rollback.",
    ],
  ];
}

export function commandHelp(name: string, { summary, usage, flags, examples }: Command): Line[] {
  const rows = flagRows(flags);
  return [
    summary,
    ...section("Usage", [`  keelson ${name} ${usage}`.trimEnd()]),
    ...section("Examples", examples.map((example) => `  ${example}`)),
    ...rows.length > 0 ? section("Flags", columns(rows, "  ")) : [],
  ];
}

export function flagRows(flags: Flags): string[][] {
  return Object.entries(flags).map(([name, flag]) => [
    spelling(name, flag),
    flag.choices ? `${flag.help}: ${flag.choices.join(", ")}` : flag.help,
  ]);
}

function spelling(name: string, flag: Flag): string {
  const value = flag.value ?? "VALUE";
  const suffix = takesValue(flag) ? ` ${value}` : flag.bare ? `[=${value}]` : "";
  return `${flag.short ? `-${flag.short}, ` : "    "}--${name}${suffix}${
    flag.multiple ? "..." : ""
  }`;
}

function section(title: string, lines: string[]): Line[] {
  return ["", { text: `${title}:`, style: "bold" }, ...lines];
}
