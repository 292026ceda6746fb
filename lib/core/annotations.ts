// The syntax of our own annotations, which validation, an apply and a wait must agree on.
import { getOwn } from "./json.ts";
import type { Manifest } from "./object.ts";

export const WAVE = "keelson.dev/wave";
export const RESTART = "keelson.dev/restart";
export const SHARED = "keelson.dev/shared";
export const WHOLE_NUMBER = /^[+-]?\d{1,15}$/;

const BOOLEAN = /^(true|false)$/i;
const RULES: [key: string, expected: string, isValid: (text: string, given: unknown) => unknown][] =
  [
    [WAVE, 'a whole number, such as "-1"', (text) => WHOLE_NUMBER.test(text)],
    [RESTART, '"true" or "false"', (text) => BOOLEAN.test(text)],
    [SHARED, '"true" or "false"', (text) => BOOLEAN.test(text)],
    [
      "keelson.dev/wait",
      '"false" or a goal, such as "condition=Ready"',
      (text, given) => given === null || BOOLEAN.test(text) || readGoal(text),
    ],
  ];

/** A slip in one of ours would otherwise pass for the default. */
export function malformedAnnotations({ metadata }: Manifest): { key: string; expected: string }[] {
  return RULES.flatMap(([key, expected, isValid]) => {
    const given = metadata?.annotations?.[key];
    return given === undefined || isValid(String(given).trim(), given) ? [] : { key, expected };
  });
}

type WrittenGoal =
  | "ready"
  | "exists"
  | "deleted"
  | { condition: string; status?: boolean | "Unknown" }
  | { path: string; expected?: string };

const NAMED_GOALS = {
  ready: "ready",
  exists: "exists",
  create: "exists",
  deleted: "deleted",
  delete: "deleted",
};
const STATUSES = { true: true, false: false, unknown: "Unknown" };
// A filter has = of its own, and where no shell took the quotes off they are still there.
const JSON_PATH = /^jsonpath=(['"]?)(\{.+?\}|\.(?:\[.*?\]|[^=[])+)\1(?:=(['"]?)(.*)\3)?$/s;

/** The parts of a goal as kubectl's `--for` spells it, if it is one. */
export function readGoal(text: string): WrittenGoal | undefined {
  const [, condition, status = "true"] =
    /^condition=([^=]+)(?:=(true|false|unknown))?$/i.exec(text) ?? [];
  if (condition) return { condition, status: getOwn(STATUSES, status.toLowerCase()) };
  const [, , path, , expected] = JSON_PATH.exec(text) ?? [];
  return path ? { path, expected } : getOwn(NAMED_GOALS, text.toLowerCase());
}
