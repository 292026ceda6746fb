// How the command and `script` report what was thrown.
import { inspect } from "node:util";
import { CancelledError, InputError, KeelsonError, TimeoutError } from "../lib/core/errors.ts";
import { escapeLine, escapeMessage } from "../lib/core/escape.ts";
import { ReportError } from "../lib/core/result.ts";
import { EXIT } from "./command.ts";

/** Ends a command that was skipped because another run has its lock. It is not a failure. */
export class LockHeld extends Error {}

/** The message alone, unless the error is a bug, which keeps its stack. */
export function failureLines(error: unknown): string[] {
  const isExpected = error instanceof KeelsonError ||
    error instanceof Error && error.name === "NotCapable";
  return isExpected
    ? escapeMessage(`Error: ${error.message}`).split("\n")
    : inspect(error).split("\n").map(escapeLine);
}

export function exitCodeOf(error: unknown): number {
  if (error instanceof InputError) return EXIT.badInput;
  return firstFailure(error) instanceof TimeoutError ? EXIT.timedOut : EXIT.failed;
}

export function wasStopped(error: unknown): boolean {
  const failure = firstFailure(error);
  return failure instanceof CancelledError || failure instanceof TimeoutError;
}

function firstFailure(error: unknown): unknown {
  return error instanceof ReportError ? error.cause : error;
}
