import type { Duration } from "../core/duration.ts";
import type { KubeObject } from "../core/object.ts";
import { type OptionRules, TIMEOUT } from "../core/options.ts";
import { pathOf } from "../core/paths.ts";
import { anyOf, choice, closed, FLAG, FUNCTION, map, TEXT, WORD } from "../core/rules.ts";
import type { ConditionGoal } from "./goal.ts";
import type { Readiness } from "./verdict.ts";

/** What every call that waits takes. */
export interface StuckOptions {
  /**
   * Fail an object that stays stuck this long, itself or through its current pods. One that is
   * being deleted is stuck once its grace period has passed.
   * @default no limit
   */
  stuckTimeout?: Duration;
}

/** How a wait judges objects and explains a failure. `waitFor` and `apply` take these. */
export interface ReadinessOptions extends StuckOptions {
  /**
   * What ready means for some kinds, in place of Keelson's rules. A key is a kind, as in `Kafka` or
   * `Kafka.kafka.strimzi.io`. A function may return a verdict, to give a reason or to fail the wait.
   * @default {}
   */
  readyWhen?: Record<
    string,
    | "exists"
    | ConditionGoal
    | ((object: KubeObject) => boolean | Pick<Readiness, "state" | "reason">)
  >;
  /**
   * Quote the end of a failing container's log in the error, with Secret values masked.
   * @default true
   */
  quoteLogs?: boolean;
}

const CONDITION_GOAL = closed(
  { condition: WORD, status: anyOf(FLAG, choice("Unknown")), reason: TEXT },
  { required: ["condition"] },
);
export const GOAL = anyOf(choice("ready", "exists", "deleted"), CONDITION_GOAL, FUNCTION);
export const GOAL_FORMS = "exists, deleted, condition=TYPE[=STATUS] or jsonpath={.PATH}[=VALUE]";

const KIND = /^[A-Z][A-Za-z\d]*(?:\.[a-z\d.-]+)?$/;

export const READINESS_OPTIONS: OptionRules<ReadinessOptions> = {
  stuckTimeout: TIMEOUT,
  readyWhen: map({}, {
    values: anyOf(choice("exists"), CONDITION_GOAL, FUNCTION),
    check(rules, problems): void {
      for (const key of Object.keys(rules).filter((key) => !KIND.test(key))) {
        problems.refuse(
          pathOf(rules, key),
          "expected a kind, as in Kafka or Kafka.kafka.strimzi.io",
        );
      }
    },
  }),
  quoteLogs: FLAG,
};
