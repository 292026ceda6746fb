import { FailedError } from "../core/errors.ts";

/** How a command ended. */
export interface ExecResult {
  /** The exit code. */
  code: number;
  /** The output as UTF-8, or `""` if a file or a stream took it. */
  stdout: string;
  /** The same for stderr. */
  stderr: string;
}

/** A command in a container exited with a code other than 0. */
export class CommandFailedError extends FailedError {
  /** The name of the class. */
  override name = "CommandFailedError";
  /** The exit code. */
  readonly code: number;
  /** The output, or `""` if a stream took it. */
  readonly stdout: string;
  /** The end of stderr, even if a stream took it. */
  readonly stderr: string;

  /** Takes how the command ended. */
  constructor(message: string, { code, stdout, stderr }: ExecResult) {
    super(message);
    this.code = code;
    this.stdout = stdout;
    this.stderr = stderr;
    // An uncaught error prints its enumerable fields, and the output may be a whole database.
    Object.defineProperties(this, { stdout: { enumerable: false }, stderr: { enumerable: false } });
  }
}
