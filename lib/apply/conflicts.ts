import { provesAbsence } from "../cluster/read.ts";
import { hasStatus } from "../core/errors.ts";
import type { RetryRule } from "../core/retry.ts";

/** Someone else created, changed or deleted the object after we read it. */
export function lostRace(error: unknown, name: string): boolean {
  if (hasStatus(error, 404)) return provesAbsence(error) && error.objectName === name;
  return hasStatus(error, 409) &&
    !error.causes.some(({ reason }) => reason === "FieldManagerConflict");
}

/** Whether a server-side apply was refused only over fields that `manager` set by an update. */
export function conflictsOnlyWith(error: unknown, manager: string): boolean {
  const ours = `conflict with ${JSON.stringify(manager)} using `;
  return hasStatus(error, 409) && error.causes.length > 0 &&
    error.causes.every(({ message }) => message?.startsWith(ours));
}

/** Read again and redo the change. Delays are short and random, since the rival is not overload. */
export function raceRule(name: string): RetryRule {
  return {
    matches: (error) => lostRace(error, name),
    attempts: 30,
    delayMs: (failures) => Math.random() * 10 * (failures - 1),
  };
}
