import { InputError } from "../lib/core/errors.ts";
import { getOwn } from "../lib/core/json.ts";
import type { Goal } from "../lib/wait/goal.ts";
import { GOAL_FORMS } from "../lib/wait/parse_goal.ts";
import type { Flags } from "./command.ts";

export const GOAL_FLAGS = {
  for: { value: "GOAL", help: `ready (default), ${GOAL_FORMS}` },
  "stuck-timeout": { value: "DURATION", help: "Fail once an object has been stuck this long" },
  "no-logs": { help: "Do not quote a failing container's log" },
} as const satisfies Flags;

const NAMED_GOALS: Record<string, Goal> = {
  ready: "ready",
  exists: "exists",
  create: "exists",
  deleted: "deleted",
  delete: "deleted",
};
const STATUSES: Record<string, boolean | "Unknown"> = {
  true: true,
  false: false,
  unknown: "Unknown",
};
const PATH_STEP = /\.((?:\\\.|[^.[\]{}*@?])+)|\[(\d+)\]/g;

/** Reads `--for` as kubectl spells it. */
export function readGoal(text = "ready"): Goal {
  const named = getOwn(NAMED_GOALS, text.toLowerCase());
  if (named) return named;

  const [, condition, status = "true"] =
    /^condition=([^=]+)(?:=(true|false|unknown))?$/i.exec(text) ?? [];
  if (condition) return { condition, status: STATUSES[status.toLowerCase()] };

  const [, path, expected] = /^jsonpath=\{(.+?)\}(?:=(.*))?$/s.exec(text) ?? [];
  if (path === undefined || path.replace(PATH_STEP, "") !== "") {
    throw new InputError(
      `Cannot wait for "${text}": expected ${GOAL_FLAGS.for.help}, where PATH has only fields and indexes`,
    );
  }
  const steps = [...path.matchAll(PATH_STEP)].map(([, field, index = ""]) =>
    field?.replaceAll("\\.", ".") ?? index
  );
  return (object) => {
    const value = steps.reduce((parent, step) => getOwn(parent, step), object) ?? undefined;
    return value !== undefined && (expected === undefined || String(value) === expected);
  };
}
