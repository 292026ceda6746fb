import type { KubeObject } from "../core/object.ts";
import type { InternalGoal } from "./goal.ts";
import type { Settling } from "./settling.ts";
import type { Readiness } from "./verdict.ts";

/** The last state of one object in a tracker's scope. */
export interface TrackedObject {
  readonly object: KubeObject;
  readonly goal: InternalGoal;
  /** A failure that counts only once a related object shows that it is about this rollout. */
  readonly suspected?: Readiness;
  /** A success that counts only once it has lasted. */
  readonly held?: { verdict: Readiness; settling: Settling };
  /** From the object alone. */
  readonly ownVerdict: Readiness;
  verdict: Readiness;
  /** When it was first found stuck, on the monotonic clock. */
  stuckSince?: number;
}
