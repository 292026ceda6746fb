// The API server enforces some kinds from a cache, and nothing shows when that has caught up.
import { jsonEqual } from "../../core/json.ts";
import type { KubeObject } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import type { Result } from "../../core/result.ts";
import { CRD, isAdmissionRule, QUOTA } from "../input/kinds.ts";
import { ADMISSION_LAG_MS } from "./admission.ts";

const CACHE_LAG_MS = 250;

/** How long to let the server catch up with these changes, before others rely on them. */
export function lagAfter(changes: readonly Result[]): number {
  let lagMs = 0;
  for (const { ref, diff } of changes) {
    if (isAdmissionRule(ref) && ref.kind.includes("Policy")) return ADMISSION_LAG_MS;
    const isRedefined = groupKindOf(ref) === CRD && diff?.before?.spec && diff.after?.spec;
    if (isRedefined || isAdmissionRule(ref) || groupKindOf(ref) === QUOTA) lagMs = CACHE_LAG_MS;
  }
  return lagMs;
}

/** Admission goes by the limits and the usage that the quota's controller puts in its status. */
export function isCounted({ spec, status }: KubeObject): boolean {
  const hard = spec?.hard ?? {};
  return jsonEqual(hard, status?.hard ?? {}) &&
    Object.keys(hard).every((name) => status.used?.[name]);
}
