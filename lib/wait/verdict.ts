import { isFields } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";

/** How far an object has come. */
export interface Readiness {
  /** `failed` means that it cannot succeed unless someone acts. */
  state: "ready" | "progressing" | "failed";
  /** Why, in one line for people, such as `1 of 3 updated`. The wording may change. */
  reason: string;
  /** It is progressing, but held up by something that may or may not heal, such as a crash loop. */
  stuck: boolean;
  /** It counts as ready only because nothing says otherwise. */
  guessed?: boolean;
}

export type ReadinessRule = (object: Manifest) => Readiness;

export function ready(reason: string): Readiness {
  return { state: "ready", reason, stuck: false };
}

export function guessed(reason: string): Readiness {
  return { ...ready(`assumed ready: ${reason}`), guessed: true };
}

export function progressing(reason: string): Readiness {
  return { state: "progressing", reason, stuck: false };
}

export function stuck(reason: string): Readiness {
  return { state: "progressing", reason, stuck: true };
}

export function failed(reason: string): Readiness {
  return { state: "failed", reason, stuck: false };
}

export function isVerdict(answer: unknown): answer is Readiness {
  return isFields(answer) && ["ready", "progressing", "failed"].includes(answer.state) &&
    typeof answer.reason === "string";
}
