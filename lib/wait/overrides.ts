// The two ways round the built-in rules: an object's annotation, and a script's rule for a kind.
import { InputError, type Problem } from "../core/errors.ts";
import { describeType, getOwn } from "../core/json.ts";
import type { KubeObject, Manifest, Untyped } from "../core/object.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import type { Origin } from "../core/origin.ts";
import { scrub } from "../core/scrub.ts";
import { secretsOf } from "../core/secrets.ts";
import type { InternalGoal } from "./goal.ts";
import type { ReadinessOptions } from "./options.ts";
import { isVerdict, type Readiness, ready } from "./verdict.ts";

export const WAIT_ANNOTATION = "keelson.dev/wait";

export class Overrides {
  readonly #readyWhen: ReadinessOptions["readyWhen"];
  readonly #goals = new Map<string, InternalGoal | InputError | undefined>([
    ["false", () => ready(`not waited for, as ${WAIT_ANNOTATION} asks`)],
    ["true", undefined],
  ]);

  constructor(readyWhen?: ReadinessOptions["readyWhen"]) {
    this.#readyWhen = readyWhen;
  }

  /** Reads the annotations ahead of `goalFor`, since JSONPath is loaded on first use. */
  async prepare(objects: readonly Manifest[]): Promise<void> {
    for (const text of objects.map(annotationOf)) {
      if (text === undefined || this.#goals.has(text)) continue;
      const { parseGoal } = await import("./parse_goal.ts");
      const goal = await parseGoal(text).catch((error) =>
        error instanceof InputError ? error : Promise.reject(error)
      );
      this.#goals.set(text, goal);
    }
  }

  /** The goal of this object in a wait for `usual`. Throws if its annotation cannot be read. */
  goalFor(object: Manifest, usual: InternalGoal): InternalGoal {
    const own = this.#goals.get(annotationOf(object) ?? "true");
    if (own instanceof InputError) {
      const subject = `The annotation ${WAIT_ANNOTATION} of ${formatRef(refOf(object))}`;
      throw new InputError(`${subject} must be "false" or a goal. ${own.message}`);
    }
    const goal = own ?? usual;
    if (goal !== "ready") return goal;
    const { kind = "" } = object;
    const rule = getOwn(this.#readyWhen, groupKindOf(object)) ?? getOwn(this.#readyWhen, kind);
    return typeof rule === "function" ? (object) => answerOf(rule, object) : rule ?? goal;
  }

  /** What is wrong with the annotations, so that it is known before anything is written. */
  async check(inputs: readonly { manifest: Manifest; origin?: Origin }[]): Promise<Problem[]> {
    await this.prepare(inputs.map(({ manifest }) => manifest));
    return inputs.flatMap(({ manifest, origin }) => {
      try {
        this.goalFor(manifest, "ready");
        return [];
      } catch (error) {
        return { ...origin, message: (error as InputError).message };
      }
    });
  }
}

/** Any map is truthy, so one that is no verdict, such as `{ ready: false }`, would mean ready. */
function answerOf(rule: (object: KubeObject) => Untyped, object: KubeObject): boolean | Readiness {
  const answer = rule(object);
  if (describeType(answer) !== "a map") return answer;
  const { state, reason = `readyWhen says ${state}` } = answer;
  if (!isVerdict({ state, reason })) {
    throw new Error(
      'readyWhen must return a boolean, or the state "ready", "progressing" or "failed"',
    );
  }
  return { ...answer, reason: scrub(reason, secretsOf(object)) };
}

function annotationOf({ metadata }: Manifest): string | undefined {
  const value = metadata?.annotations?.[WAIT_ANNOTATION];
  if (typeof value !== "string") return undefined;
  return value.trim().replace(/^(?:true|false)$/i, (word) => word.toLowerCase());
}
