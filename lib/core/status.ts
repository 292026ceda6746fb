// Any controller may write any shape into a status, so these readers accept anything.
import { isFields } from "./json.ts";
import type { Fields, Manifest } from "./object.ts";

export function countOf(value: unknown, missing = 0): number {
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : missing;
}

export function wantedReplicas({ spec }: Manifest): number {
  return countOf(spec?.replicas, 1);
}

export function entriesOf(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isFields) : [];
}

const LONGEST_TEXT = 500;

/** Text from the cluster as one harmless line, or nothing if it is not text. */
export function textOf(value: unknown): string {
  if (typeof value !== "string") return "";
  const line = value.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT).toWellFormed()}…` : line;
}

/** `Reason: message` of a condition, an event or a container's state. */
export function explanationOf(source: Fields | undefined): string {
  return [textOf(source?.reason), textOf(source?.message)].filter(Boolean).join(": ");
}

/** `summary (Reason: message)`. */
export function explained(summary: string, source: Fields | undefined): string {
  const explanation = explanationOf(source);
  return explanation ? `${summary} (${explanation})` : summary;
}

export function describePhase({ status }: Manifest): string {
  const phase = textOf(status?.phase);
  return phase ? explained(`phase ${phase}`, status) : "no phase yet";
}

export function conditionOf({ status }: Manifest, type: string): Fields | undefined {
  const wanted = type.toLowerCase();
  return entriesOf(status?.conditions).find((entry) => textOf(entry.type).toLowerCase() === wanted);
}

/** `True`, `False` or whatever else it says. Some controllers write `true`, or a boolean. */
export function statusOf(condition: Fields | undefined): string {
  const status = condition?.status;
  const text = typeof status === "boolean" ? String(status) : textOf(status);
  return text === "true" ? "True" : text === "false" ? "False" : text;
}

/** The condition, if it has that status. */
export function conditionIf(object: Manifest, type: string, status = "True"): Fields | undefined {
  const condition = conditionOf(object, type);
  return statusOf(condition) === status ? condition : undefined;
}

/** `Ready=False (Reason: message)`, or that there is no such condition. */
export function describeCondition(object: Manifest, type: string): string {
  const condition = conditionOf(object, type);
  if (!condition) return `no ${type} condition`;
  return explained(`${textOf(condition.type)}=${statusOf(condition)}`, condition);
}

/** Says by how much a status or a condition trails the spec, if it does. */
export function staleness(object: Manifest, part: Fields | undefined): string | undefined {
  const observed = part?.observedGeneration;
  // Some controllers write a number as text, and others a hash, which says nothing.
  const isInteger = typeof observed === "string"
    ? /^-?\d+$/.test(observed)
    : Number.isInteger(observed);
  const generation = countOf(object.metadata?.generation);
  if (!isInteger || Number(observed) >= generation) return undefined;
  return `generation ${generation}, controller saw ${observed}`;
}
