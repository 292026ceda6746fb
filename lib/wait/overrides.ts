// The two ways round the built-in rules: an object's annotation, and a script's rule for a kind.
import { InputError, type Problem } from "../core/errors.ts";
import { getOwn } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { formatRef, groupKindOf, refOf } from "../core/ref.ts";
import type { Origin } from "../core/origin.ts";
import type { InternalGoal } from "./goal.ts";
import type { ReadinessOptions } from "./options.ts";
import { parseGoal } from "./parse_goal.ts";
import { ready } from "./verdict.ts";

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
    return getOwn(this.#readyWhen, groupKindOf(object)) ?? getOwn(this.#readyWhen, kind) ?? goal;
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

function annotationOf({ metadata }: Manifest): string | undefined {
  const value = metadata?.annotations?.[WAIT_ANNOTATION];
  if (typeof value !== "string") return undefined;
  return value.trim().replace(/^(?:true|false)$/i, (word) => word.toLowerCase());
}
