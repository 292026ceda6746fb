import { isFields, jsonEqual, stringifyJson } from "../core/json.ts";
import type { Path } from "../core/paths.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Findings } from "./findings.ts";
import { isNumber } from "./schema.ts";

export interface Test<T> {
  /** What a message says was expected. */
  noun: string;
  holds(value: T): boolean;
}

export function isInteger(value: unknown): value is number | bigint {
  return typeof value === "bigint" || Number.isInteger(value);
}

export const TYPES: Record<string, Test<unknown>> = {
  string: { noun: "text", holds: (value) => typeof value === "string" },
  integer: { noun: "a whole number", holds: isInteger },
  number: { noun: "a number", holds: isNumber },
  boolean: { noun: "true or false", holds: (value) => typeof value === "boolean" },
  array: { noun: "a list", holds: Array.isArray },
  object: { noun: "a map", holds: isFields },
};

export const INT_OR_STRING: Test<unknown> = {
  noun: "a whole number or text",
  holds: (value) => typeof value === "string" || isInteger(value),
};

/** Tells whether the number fits. */
export function checkRange(
  value: number | bigint,
  bits: 32 | 64,
  path: Path,
  findings: Findings,
  severity?: "warning",
): boolean {
  if (BigInt.asIntN(bits, BigInt(value)) === BigInt(value)) return true;
  const limit = 2n ** BigInt(bits - 1);
  const message = `Expected a whole number from ${-limit} to ${limit - 1n}`;
  findings.add("invalid-value", path, message, severity);
  return false;
}

export function checkEnum(
  value: unknown,
  allowed: unknown[],
  path: Path,
  findings: Findings,
): void {
  if (allowed.length === 0 || allowed.some((choice) => jsonEqual(choice, value))) return;
  const advice = typeof value === "string" ? didYouMean(value, allowed.map(String)) : "";
  const choices = allowed.map((choice) => stringifyJson(choice)).join(", ");
  findings.misshapen(path, `Expected one of ${choices}${advice}`);
}
