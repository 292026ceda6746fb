import type { Rig } from "./rig.ts";

export interface Row {
  work: string;
  keelson: string;
  beside: string;
  result: string;
  target: string;
  met: boolean;
}

export const ms = (value: number) => `${Math.round(value)} ms`;

export function faster(work: string, [ours, theirs]: number[], target?: number): Row {
  const ratio = theirs / ours;
  const result = `${ratio.toFixed(ratio < 2 ? 2 : 1)} times as fast`;
  return {
    work,
    keelson: ms(ours),
    beside: `kubectl ${ms(theirs)}`,
    result,
    target: target ? `${target} or more` : "none",
    met: !target || ratio >= target,
  };
}

export function within(work: string, [ours, other]: number[], name: string, target?: number): Row {
  const ratio = ours / other;
  const result = `${ratio.toFixed(2)} times the time`;
  return {
    work,
    keelson: ms(ours),
    beside: `${name} ${ms(other)}`,
    result,
    target: target ? `${target} or less` : "none",
    met: !target || ratio <= target,
  };
}

/** By the name that `deno task bench NAME` takes. */
export type Benchmarks = Record<string, (rig: Rig) => Promise<Row | Row[]>>;
