import { escapeLine, escapeMessage } from "./escape.ts";
import type { KubeObject } from "./object.ts";

/** The base of every error that Keelson throws on purpose. Its message is fit to show to a user. */
export class KeelsonError extends Error {
  /** The name of the class. */
  override name = "KeelsonError";

  /** Escapes control characters, and any line feed that does not start an indented line. */
  constructor(message?: string, options?: ErrorOptions) {
    super(escapeMessage(String(message ?? "")), options);
  }

  /** Keeps the message, which `JSON.stringify` would drop from a report. */
  toJSON(): { name: string; message: string } {
    return { name: this.name, message: this.message };
  }
}

/** One thing that is wrong with the input. */
export interface Problem {
  /** What is wrong, and how to mend it. */
  message: string;
  /** The file or URL, when the input came from one. */
  file?: string;
  /** Counted from 1. */
  line?: number;
}

/** The input or the options are wrong. Nothing was written. */
export class InputError extends KeelsonError {
  /** The name of the class. */
  override name = "InputError";
  /** Everything that was found, in input order. */
  readonly problems: readonly Problem[];

  /** Takes one message, or every problem found. */
  constructor(problems: string | readonly Problem[], options?: ErrorOptions) {
    const all = typeof problems === "string" ? [{ message: problems }] : problems;
    const lines = typeof problems === "string" ? [problems] : problems.map(formatProblem);
    super(listLines(`Found ${all.length} problems`, lines), options);
    this.problems = all;
  }
}

/** The server cannot be reached or trusted, or no credentials could be had for it. */
export class ConnectionError extends KeelsonError {
  /** The name of the class. */
  override name = "ConnectionError";
}

/** What a server said when it refused a request. */
export interface Refusal {
  /** The HTTP status. */
  status: number;
  /** The server's word for it, such as `NotFound`, `Conflict` or `AlreadyExists`. */
  reason?: string;
  /** The fields or rules at fault. */
  causes?: readonly { reason?: string; field?: string; message?: string }[];
  /** The object that the server says the refusal is about. A 404 for an unserved kind has none. */
  objectName?: string;
  /** How long the server asked us to hold off. */
  retryAfterMs?: number;
}

/** A server refused a request. */
export class ApiError extends KeelsonError {
  /** The name of the class. */
  override name = "ApiError";
  /** The HTTP status. */
  readonly status: number;
  /** The server's word for it, such as `NotFound`; empty if it gave none. */
  readonly reason: string;
  /** The fields or rules at fault. */
  readonly causes: NonNullable<Refusal["causes"]>;
  /** The object that the server says the refusal is about. */
  readonly objectName?: string;
  /** How long the server asked us to hold off. */
  readonly retryAfterMs?: number;
  /** An earlier try lost its reply, so the refusal may be the echo of our own success. */
  repeated = false;

  /** Takes a message that is already free of secrets. */
  constructor(message: string, refusal: Refusal, options?: ErrorOptions) {
    super(escapeLine(message), options);
    this.status = refusal.status;
    this.reason = refusal.reason ?? "";
    this.causes = refusal.causes ?? [];
    this.objectName = refusal.objectName;
    this.retryAfterMs = refusal.retryAfterMs;
  }
}

/** Work ended before it reached its goal. The subclass says why. */
export class UnfinishedError extends KeelsonError {
  /** The name of the class. */
  override name = "UnfinishedError";
  /** The last state seen of the object that was waited for, with Secret values masked. */
  readonly object?: KubeObject;

  /** Takes the last state seen, if there was one. */
  constructor(message: string, options?: ErrorOptions & { object?: KubeObject }) {
    super(message, options);
    this.object = options?.object;
  }
}

/** The time ran out. */
export class TimeoutError extends UnfinishedError {
  /** The name of the class. */
  override name = "TimeoutError";
}

/** A signal ended the work. `cause` is the signal's reason. */
export class CancelledError extends UnfinishedError {
  /** The name of the class. */
  override name = "CancelledError";
}

/** What was waited for cannot succeed unless someone acts. */
export class FailedError extends UnfinishedError {
  /** The name of the class. */
  override name = "FailedError";
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `catch`, where the account may do without what it asked for. */
export function unlessForbidden(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function throwIfProblems(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new InputError(problems);
}

export function formatProblem({ file, line, message }: Problem): string {
  const place = file ? `${file}${line ? `:${line}` : ""}` : line && `line ${line}`;
  return escapeLine(place ? `${place}: ${message}` : message);
}

const MOST_LISTED = 100;

/** One item as it is; several under a heading, indented. */
export function listLines(heading: string, items: readonly string[]): string {
  if (items.length === 1) return items.join("");
  const shown = items.slice(0, MOST_LISTED).map((item) =>
    escapeMessage(item).replaceAll("\n", "\n  ")
  );
  if (items.length > MOST_LISTED) shown.push(`and ${items.length - MOST_LISTED} more`);
  return [`${heading}:`, ...shown].join("\n  ");
}
