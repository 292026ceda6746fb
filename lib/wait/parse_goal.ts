import { InputError } from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import { getOwn, jsonEqual, stringifyJson } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import { isSecret, maskSecret } from "../core/secrets.ts";
import { textOf } from "../core/status.ts";
import { type Goal, unmet } from "./goal.ts";
import { GOAL_FORMS } from "./options.ts";
import { readiness } from "./readiness.ts";
import { type Readiness, ready } from "./verdict.ts";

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
// A filter has = of its own, and where no shell took the quotes off they are still there.
const JSON_PATH = /^jsonpath=(['"]?)(\{.+?\}|\.(?:\[.*?\]|[^=[])+)\1(?:=(['"]?)(.*)\3)?$/s;

/** Reads a goal as kubectl's `--for` spells it. */
export async function parseGoal(text: string): Promise<Goal> {
  const named = getOwn(NAMED_GOALS, text.toLowerCase());
  if (named) return named;

  const [, condition, status = "true"] =
    /^condition=([^=]+)(?:=(true|false|unknown))?$/i.exec(text) ?? [];
  if (condition) return { condition, status: STATUSES[status.toLowerCase()] };

  const [, , path, , expected] = JSON_PATH.exec(text) ?? [];
  if (path === undefined) {
    throw new InputError(`Cannot wait for "${escapeLine(text)}": expected ready, ${GOAL_FORMS}`);
  }
  const { compileJsonPath } = await import("../core/jsonpath.ts");
  const query = compileJsonPath(path);
  const goal = (object: KubeObject): Readiness => judgeValues(object, query, path, expected);
  // A wait takes a verdict from any predicate, though the public type offers only a boolean.
  return goal as unknown as Goal;
}

/** There must be a match, and each must have the value. */
function judgeValues(
  object: KubeObject,
  query: (object: KubeObject) => unknown[],
  path: string,
  expected: string | undefined,
): Readiness {
  const subject = escapeLine(path);
  const values = query(object).filter((value) => value !== null);
  if (values.length === 0) return unmet(`${subject} has no value`, readiness(object));
  if (expected === undefined) return ready(`${subject} has a value`);
  const texts = values.map((value) => typeof value === "string" ? value : stringifyJson(value));
  const isMet = texts.every((text) => text === expected);
  if (isSecret(object) || !jsonEqual(query(object), query(maskSecret(object)))) {
    const reason = `${subject} has ${isMet ? "the" : "another"} value`;
    return isMet ? ready(reason) : unmet(reason, readiness(object));
  }
  const found = `${subject} is ${textOf(texts.map((text) => `"${text}"`).join(", "))}`;
  return isMet ? ready(found) : unmet(`${found}, not "${textOf(expected)}"`, readiness(object));
}
