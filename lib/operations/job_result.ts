import { FailedError } from "../core/errors.ts";
import type { Result } from "../core/result.ts";
import type { LogLine } from "../containers/logs.ts";

/** How a Job ended, and what it wrote. */
export interface JobResult extends Result {
  /** `unfinished` is for a dry run, and for a call that did not wait. */
  outcome: "succeeded" | "failed" | "unfinished";
  /** The lines of every container, oldest pod first. If they cannot be read, `warnings` says why. */
  logs: LogLine[];
}

/** A Job ran and failed. */
export class JobFailedError extends FailedError {
  /** The name of the class. */
  override name = "JobFailedError";
  /** The Job's last state, its outcome and its logs. */
  readonly result: JobResult;

  /** Takes the finished result. */
  constructor(message: string, result: JobResult) {
    super(message, { object: result.object });
    this.result = result;
    // An uncaught error prints its enumerable fields, and logs may be long or private.
    Object.defineProperty(this, "result", { enumerable: false });
  }
}
