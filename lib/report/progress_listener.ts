import { check } from "../core/check.ts";
import { escapeLine } from "../core/escape.ts";
import { formatRef } from "../core/ref.ts";
import type { KeelsonEvent } from "../core/result.ts";
import { FUNCTION } from "../core/rules.ts";

/**
 * Makes an `onEvent` that turns warnings, waits and logs into the lines that the command writes to a log.
 * A retry is left out: one that works is no news, and one that does not ends as the error.
 *
 * @example Show what a wait is waiting for
 * ```ts
 * import assert from "node:assert/strict";
 * import { progressListener } from "@keelson/keelson";
 *
 * const lines: string[] = [];
 * const onEvent = progressListener((line) => lines.push(line)); // or `console.error`
 * const ref = { apiVersion: "batch/v1", kind: "Job", name: "backup" };
 * onEvent({ type: "wait", ref, done: false, reason: "1 running", stuck: false });
 * assert.deepEqual(lines, ["Waiting for Job backup: 1 running"]);
 * ```
 *
 * @param write Receives each line, with text from the cluster escaped.
 * @returns The listener, for `connect` or for one call.
 */
export function progressListener(write: (line: string) => void): (event: KeelsonEvent) => void {
  check("write", write ?? null, FUNCTION);
  const waitingFor = new Set<string>();
  let title: string | undefined;
  // A step is named only if there is something to say of it.
  const say = (line: string): void => {
    if (title) write(title);
    title = undefined;
    write(line);
  };
  return (event) => {
    if (event.type === "step") title = event.title;
    if (event.type === "log") say(escapeLine(`[${event.ref.name}] ${event.text}`));
    if (event.type === "warning") write(escapeLine(`Warning: ${event.message}`));
    if (event.type !== "wait") return;
    const name = formatRef(event.ref);
    const news = `${name}: ${escapeLine(event.reason)}`;
    if (!event.done) {
      waitingFor.add(name);
      say(`Waiting for ${news}`);
    } else if (waitingFor.delete(name)) write(`Done with ${news}`);
  };
}
