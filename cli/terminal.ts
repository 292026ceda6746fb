import type { Buffer } from "node:buffer";
import { styleText } from "node:util";
import { untilAborted } from "../lib/core/deadline.ts";
import { escapeControls, escapeLine } from "../lib/core/escape.ts";
import { flushResults, stderr, stdout } from "./output.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** One line, whatever its text holds. Styles travel beside the text, which is escaped. */
export type Line = string | { text: string; style?: Style };

/** Results. Returns false once they cannot be written, as when `head` has read enough. */
export function print(lines: Line | readonly Line[]): boolean {
  return stdout.write(render(lines, stdout.isTerminal));
}

/** A result that has lines of its own, such as a document or a log. */
export function printText(text: string): boolean {
  return stdout.write(`${escapeControls(text)}\n`);
}

/** Like `printText`, but a file or a pipe gets the bytes that are not UTF-8 as they are. */
export function printBytes(bytes: Buffer): boolean {
  if (stdout.isTerminal) return printText(String(bytes));
  const text = bytes.toString("latin1").replace(/\p{ASCII}+/gu, escapeControls);
  return stdout.write(`${text}\n`, "latin1");
}

/** Values for a program to read: exactly as they are, unless a terminal would obey them. */
export function printExactly(text: string): boolean {
  return stdout.write(stdout.isTerminal ? escapeControls(text) : text);
}

/** What waits survives garbage collections, which makes V8 take more memory. */
const MOST_BACKLOG = 16 * 1024;

/** For a command that prints without end: holds it back while the reader is far behind. */
export async function waitForReader(signal: AbortSignal | undefined): Promise<void> {
  if (stdout.backlog > MOST_BACKLOG) await untilAborted(flushResults(), signal);
}

/** Progress, warnings and errors. What cannot be written is dropped. */
export function printAside(lines: Line | readonly Line[]): void {
  stderr.write(render(lines, stderr.isTerminal));
}

export function printWarning(message: string): void {
  printAside({ text: `Warning: ${message}`, style: "yellow" });
}

/** Pads every column but the last. `widths` carries over to the rest of a table that comes in parts. */
export function columns(
  rows: readonly (readonly string[])[],
  indent = "",
  widths: number[] = [],
): string[] {
  const cells = rows.map((row) => row.map(escapeLine));
  for (const row of cells) {
    row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, cell.length));
  }
  return cells.map((row) =>
    (indent + row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join("  ")).trimEnd()
  );
}

function render(lines: Line | readonly Line[], isTerminal: boolean): string {
  const coloured = isTerminal && !Deno.noColor;
  return [lines].flat().map((line) => {
    const { text, style } = typeof line === "string" ? { text: line, style: undefined } : line;
    const safe = escapeLine(text);
    return `${coloured && style ? styleText(style, safe, { validateStream: false }) : safe}\n`;
  }).join("");
}
