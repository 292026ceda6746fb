import { readGoal } from "../core/annotations.ts";
import { InputError } from "../core/errors.ts";
import { escapeLine } from "../core/escape.ts";
import { jsonEqual, stringifyJson } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import { isSecret, maskSecret } from "../core/secrets.ts";
import { textOf } from "../core/status.ts";
import { type Goal, unmet } from "./goal.ts";
import { GOAL_FORMS } from "./options.ts";
import { readiness } from "./readiness.ts";
import { type Readiness, ready } from "./verdict.ts";

/** Reads a goal as kubectl's `--for` spells it. */
export async function parseGoal(text: string): Promise<Goal> {
  const written = readGoal(text);
  if (!written) {
    throw new InputError(`Cannot wait for "${escapeLine(text)}": expected ready, ${GOAL_FORMS}`);
  }
  if (typeof written === "string" || "condition" in written) return written;
  const { path, expected } = written;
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
