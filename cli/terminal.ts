import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** A line to print. Styles travel beside the text, so that the text can be made harmless. */
export type Line = string | { text: string; style?: Style };

type Stream = typeof Deno.stdout;

// deno-lint-ignore no-control-regex
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;

/** Text from a file or a cluster must not move the cursor. The escapes are valid JSON and YAML. */
export function printable(text: string): string {
  return text.replace(CONTROL, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Results. Returns false once the reader has gone, as `head` does. */
export function print(lines: Line | readonly Line[]): boolean {
  return writeLines(Deno.stdout, lines);
}

/** Progress, warnings and errors. */
export function printAside(lines: Line | readonly Line[]): void {
  writeLines(Deno.stderr, lines);
}

export function printWarning(message: string): void {
  printAside({ text: `Warning: ${message}`, style: "yellow" });
}

/** Pads every column but the last. */
export function columns(rows: readonly (readonly string[])[], indent = ""): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, cell.length));
  }
  return rows.map((row) =>
    (indent + row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join("  ")).trimEnd()
  );
}

function writeLines(stream: Stream, lines: Line | readonly Line[]): boolean {
  const coloured = !Deno.noColor && stream.isTerminal();
  const render = (line: Line): string => {
    const { text, style } = typeof line === "string" ? { text: line, style: undefined } : line;
    const safe = printable(text);
    return `${coloured && style ? styleText(style, safe, { validateStream: false }) : safe}\n`;
  };
  return writeRaw(stream, [lines].flat().map(render).join(""));
}

/** Writes text as it is. A closed pipe must not stop an apply half-way. */
export function writeRaw(stream: Stream, text: string): boolean {
  const bytes = new TextEncoder().encode(text);
  try {
    for (let done = 0; done < bytes.length;) done += stream.writeSync(bytes.subarray(done));
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.BrokenPipe) return false;
    throw error;
  }
}
