import { check } from "./check.ts";
import type { ScalarRule } from "./rules.ts";

/** Milliseconds, or text such as `"500ms"`, `"90s"` or `"1h30m"`. */
export type Duration = number | string;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const TERM = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

export const DURATION: ScalarRule = {
  types: ["string", "number"],
  expected: "a duration with a unit, such as 90s or 5m",
  valid: (value) =>
    typeof value === "number" ? value >= 0 : value === "0" || (!!value && !value.replace(TERM, "")),
};

export function toMilliseconds(duration: Duration, option = "timeout"): number {
  if (typeof duration === "number" && duration >= 0) return duration;
  check(option, duration ?? null, DURATION);
  return [...String(duration).matchAll(TERM)].reduce(
    (total, [, amount, unit]) => total + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
}

/** `250ms`, `1.5s`, `2m5s`, `3h` or `4d`: as precise as a reader cares about. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const pair = (large: number, unit: string, small: number, smallUnit: string): string =>
    `${Math.floor(large)}${unit}${small >= 1 ? `${Math.floor(small)}${smallUnit}` : ""}`;
  if (seconds < 3600) return pair(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86_400) return pair(seconds / 3600, "h", seconds % 3600 / 60, "m");
  return pair(seconds / 86_400, "d", seconds % 86_400 / 3600, "h");
}
