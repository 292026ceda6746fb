import { formatDuration } from "../lib/core/duration.ts";
import { escapeLine } from "../lib/core/escape.ts";
import { progressListener } from "../lib/report/progress_listener.ts";
import { formatRef } from "../lib/core/ref.ts";
import type { KeelsonEvent } from "../lib/core/result.ts";
import { stderr, stdout } from "./output.ts";
import { type Line, printAside, printWarning } from "./terminal.ts";

/** Shows events on stderr until it is disposed of. */
export interface Progress extends Disposable {
  onEvent(event: KeelsonEvent): void;
}

/** The `onEvent` of a command that shows no progress. */
export function printWarnings(event: KeelsonEvent): void {
  if (event.type === "warning") printWarning(event.message);
}

export function showProgress(quiet = false): Progress {
  if (quiet) return { onEvent: printWarnings, [Symbol.dispose]() {} };
  if (stderr.isTerminal && stdout.isTerminal) return liveProgress();
  const log = progressListener(printAside);
  return {
    onEvent: (event) => event.type === "warning" ? printWarnings(event) : log(event),
    [Symbol.dispose]() {},
  };
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const MOST_ROWS = 8;

function liveProgress(): Progress {
  const started = performance.now();
  const planned = new Set<string>();
  const handled = new Set<string>();
  const waitingFor = new Map<string, Line & object>();
  const printLog = progressListener(printAside);
  let title = "";
  let rowsDrawn = 0;
  let setback: (Line & object) | undefined;
  let setbackEnds = 0;

  const erase = (): void => {
    if (rowsDrawn > 0) stderr.write(`\x1b[${rowsDrawn}A\x1b[J`);
    rowsDrawn = 0;
  };
  const draw = (): void => {
    if (stderr.backlog > 0) return;
    const elapsed = performance.now() - started;
    const doing = waitingFor.size > 0
      ? `Waiting for ${waitingFor.size}`
      : planned.size > 0
      ? `${handled.size} of ${planned.size} done`
      : "Working";
    const spinner = SPINNER[Math.floor(elapsed / FRAME_MS) % SPINNER.length];
    // A row that wrapped or scrolled away could not be erased.
    const { columns, rows: height } = Deno.consoleSize();
    const rows = [
      { text: `${spinner} ${title}${doing} (${formatDuration(elapsed)})`, style: "cyan" as const },
      ...setback && performance.now() < setbackEnds ? [setback] : [],
      ...waitingFor.values().take(Math.max(0, Math.min(MOST_ROWS, (height || 24) - 4))),
    ].map((row) => ({
      ...row,
      text: escapeLine(row.text).replaceAll("\t", " ").slice(0, (columns || 80) - 1),
    }));
    erase();
    printAside(rows);
    rowsDrawn = rows.length;
  };
  const timer = setInterval(draw, FRAME_MS);

  return {
    onEvent(event: KeelsonEvent): void {
      if (event.type === "plan") {
        // A revert handles the same objects again.
        for (const name of event.refs.map((ref) => formatRef(ref))) {
          planned.add(name);
          handled.delete(name);
        }
      } else if (event.type === "result") handled.add(formatRef(event.result.ref));
      else if (event.type === "wait") {
        const name = formatRef(event.ref);
        const text = `  ${name}: ${event.reason}`;
        if (event.done) waitingFor.delete(name);
        else waitingFor.set(name, { text, style: event.stuck ? "yellow" : "dim" });
      } else if (event.type === "retry") {
        setback = { text: `  ${event.message}`, style: "yellow" };
        setbackEnds = performance.now() + event.delayMs + FRAME_MS;
      } else if (event.type === "step") title = `${event.title}: `;
      else {
        erase();
        printWarnings(event);
        if (event.type === "log") printLog(event);
      }
    },
    [Symbol.dispose](): void {
      clearInterval(timer);
      erase();
    },
  };
}
