import { isFields, jsonEqual, stringifyJson } from "../core/json.ts";
import { isBase64 } from "../core/names.ts";
import type { Path } from "../core/paths.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Findings } from "./findings.ts";
import { isNumber } from "./schema.ts";

interface Test<T> {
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
  findings.invalid(path, `Expected one of ${choices}${advice}`);
}

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && Boolean(new Date(text).toJSON()?.startsWith(text));
}

const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export function isDateTime(text: string): boolean {
  return isDate(text.slice(0, 10)) && TIME.test(text.slice(10));
}

function isIpv4(text: string): boolean {
  return /^\d+(\.\d+){3}$/.test(text) && text.split(".").every((part) => Number(part) < 256);
}

function isIpv6(text: string): boolean {
  return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
}

function isCidr(text: string): boolean {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return Number(bits) <= (isIpv4(address) ? 32 : isIpv6(address) ? 128 : -1);
}

export const A_TIME = "a time such as 2030-01-31T12:00:00Z";

/** The formats of custom resources that are checked. The server ignores one it does not know. */
export const FORMATS: Record<string, Test<string>> = {
  "byte": { noun: "base64", holds: (text) => text !== "" && isBase64(text) },
  "date": { noun: "a date such as 2030-01-31", holds: isDate },
  "date-time": { noun: A_TIME, holds: (text) => isDateTime(text.toUpperCase()) },
  "ipv4": { noun: "an IPv4 address", holds: isIpv4 },
  "ipv6": { noun: "an IPv6 address", holds: isIpv6 },
  "cidr": { noun: "an address range such as 10.0.0.0/8", holds: isCidr },
  "uuid": {
    noun: "a UUID",
    holds: (text) => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text),
  },
};
