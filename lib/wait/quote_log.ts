import { escapeLine } from "../core/escape.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { scrub, secretValues } from "../core/secrets.ts";
import { entriesOf, textOf } from "../core/status.ts";
import { containersOf } from "./pod_rules.ts";
import type { RelatedObjects } from "./related_objects.ts";

const MOST_LINES = 10;
const LONGEST_LINE = 200;
const MOST_BYTES = 4 * 2 ** 20;

/** The end of the log of one container that is failing, as lines of a message. */
export async function quoteLog(
  pods: readonly KubeObject[],
  related: RelatedObjects,
  secrets: readonly KubeObject[],
): Promise<string[]> {
  const unready = pods.flatMap((pod) => containersOf(pod).map((one) => ({ pod, ...one })))
    .filter(({ status }) => !status.ready);
  const chosen = unready.find(({ status }) => lastExit(status)?.exitCode) ??
    unready.find(({ status }) => status.state?.running || status.lastState?.terminated);
  if (!chosen) return [];

  const { pod, label, status } = chosen;
  const [log, ...used] = await Promise.all([
    related.logOf(pod, {
      container: status.name,
      // While it waits to restart, the kubelet gives the last run's log unasked.
      previous: Boolean(status.state?.running && status.lastState?.terminated),
      tailLines: MOST_LINES,
      limitBytes: MOST_BYTES,
    }),
    ...secretNamesOf(pod).map((name) => related.secret(pod.metadata.namespace, name)),
  ]);
  // What the limit cut off is not the end, and may stop in the middle of a Secret value.
  if (!log || new TextEncoder().encode(log).length >= MOST_BYTES) return [];
  // Masked first, since half of a value would no longer be recognised.
  const lines = scrub(log, secretValues(...secrets, ...used)).split(/\r?\n/)
    .filter((line) => line.trim() !== "")
    .slice(-MOST_LINES)
    .map((line) => `  ${escapeLine(shorten(line))}`);
  if (lines.length === 0) return [];
  return [`The log of ${label} in Pod ${textOf(pod.metadata.name)} ends:`, ...lines];
}

function lastExit({ state, lastState }: Fields): Fields | undefined {
  return state?.terminated ?? lastState?.terminated;
}

function shorten(line: string): string {
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).toWellFormed()}…` : line;
}

/** The Secrets that a pod's containers can see, and so may print. */
function secretNamesOf({ spec }: KubeObject): string[] {
  const containers = entriesOf(spec?.initContainers).concat(entriesOf(spec?.containers));
  const names = [
    ...containers.flatMap(({ env, envFrom }) => [
      ...entriesOf(env).map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
      ...entriesOf(envFrom).map(({ secretRef }) => secretRef?.name),
    ]),
    ...entriesOf(spec?.volumes).flatMap(({ secret, projected }) => [
      secret?.secretName,
      ...entriesOf(projected?.sources).map((source) => source.secret?.name),
    ]),
  ];
  return [...new Set(names.filter(Boolean))];
}
