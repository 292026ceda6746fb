import { escapeLine } from "../core/escape.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { textOf } from "../core/status.ts";
import { containersOf } from "./pod_rules.ts";
import type { RelatedObjects } from "./related_objects.ts";

const MOST_LINES = 10;
const LONGEST_LINE = 200;
const MOST_BYTES = 4 * 2 ** 20;

/** The end of the log of one container that is failing, as lines of a message. */
export async function quoteLog(
  pods: readonly KubeObject[],
  related: Pick<RelatedObjects, "logOf" | "maskerOf">,
): Promise<string[]> {
  const unready = pods.flatMap((pod) => containersOf(pod).map((one) => ({ pod, ...one })))
    .filter(({ status }) => !status.ready);
  const chosen = unready.find(({ status }) => lastExit(status)?.exitCode) ??
    unready.find(({ status }) => status.state?.running || status.lastState?.terminated);
  if (!chosen) return [];

  const { pod, label, status } = chosen;
  const [log, { mask, withheld }] = await Promise.all([
    related.logOf(pod, {
      container: status.name,
      // While it waits to restart, the kubelet gives the last run's log unasked.
      previous: Boolean(status.state?.running && status.lastState?.terminated),
      tailLines: MOST_LINES,
      limitBytes: MOST_BYTES,
    }),
    related.maskerOf(pod),
  ]);
  // What the limit cut off is not the end, and may stop in the middle of a Secret value.
  if (!log || new TextEncoder().encode(log).length >= MOST_BYTES) return [];
  const subject = `The log of ${label} in Pod ${textOf(pod.metadata.name)}`;
  if (!mask) return [escapeLine(`${subject} is not quoted: ${withheld}`)];
  // Masked first, since half of a value would no longer be recognised.
  const lines = mask(log).split(/\r?\n/)
    .filter((line) => line.trim() !== "")
    .slice(-MOST_LINES)
    .map((line) => `  ${escapeLine(shorten(line))}`);
  if (lines.length === 0) return [];
  return [`${subject} ends:`, ...lines];
}

function lastExit({ state, lastState }: Fields): Fields | undefined {
  return state?.terminated ?? lastState?.terminated;
}

function shorten(line: string): string {
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).toWellFormed()}…` : line;
}
