import { KeelsonError } from "./errors.ts";
import type { Fields, KubeObject, Untyped } from "./object.ts";
import type { ObjectRef } from "./ref.ts";

/** What a write did to one object or, in a dry run, would do. */
export type Action =
  | "created"
  | "updated"
  | "replaced"
  | "unchanged"
  | "deleted"
  | "skipped"
  | "failed";

/** The fields that differ, with Secret values masked. Lists are given whole. */
export interface Diff {
  /** `null` for an object that did not exist. */
  before: Fields | null;
  /** `null` for an object that was deleted. */
  after: Fields | null;
}

/** The outcome of a write for one object. */
export interface Result<T = KubeObject> {
  /** Which object. */
  ref: ObjectRef;
  /** What was done. */
  action: Action;
  /** Whether the object differs from before. It stays true if a later wait fails. */
  changed: boolean;
  /** Present if this was a dry run, so that nothing was written. */
  dryRun?: true;
  /** The latest state seen, with Secret values masked. */
  object?: T;
  /** Present when `changed`. */
  diff?: Diff;
  /** The server's warnings and Keelson's, such as why the object was skipped. */
  warnings: string[];
  /** Present when `action` is `failed`. */
  error?: KeelsonError;
}

/** The outcome of a write to any number of objects. */
export interface Report<T = KubeObject> {
  /** Whether any object changed. */
  changed: boolean;
  /** Whether this was a dry run, so that nothing was written. */
  dryRun: boolean;
  /** One for each object, in input order. */
  results: Result<T>[];
  /** How long the call took. */
  durationMs: number;
}

/** The key under which a report holds what `revert` needs. */
export const JOURNAL: unique symbol = Symbol("journal");

/** The report of `apply`, which `revert` takes. */
export interface ApplyReport<T = KubeObject> extends Report<T> {
  /**
   * No copy of the report has it.
   * @ignore
   */
  readonly [JOURNAL]: () => unknown;
}

/** Some objects of a write failed. `cause` is the first failure, and `report` has them all. */
export class ReportError extends KeelsonError {
  /** The name of the class. */
  override name = "ReportError";
  /** What was done, what failed and what was skipped. `revert` takes that of an `apply`. */
  readonly report: ApplyReport;
  /** After an `atomic` apply, the report of undoing it. A failed result there was not undone. */
  declare readonly reverted?: Report;

  /** Takes the finished report. */
  constructor(message: string, report: Report, options?: ErrorOptions & { reverted?: Report }) {
    super(message, options);
    this.report = report as ApplyReport;
    // An uncaught error prints its enumerable fields, and a report can run to megabytes.
    Object.defineProperty(this, "report", { enumerable: false });
    Object.defineProperty(this, "reverted", { value: options?.reverted });
  }
}

/** Progress, as `onEvent` receives it. Later releases may add types. */
export type KeelsonEvent =
  /** The input is sound, and these objects will be handled. */
  | { type: "plan"; refs: ObjectRef[] }
  /** An object was handled. If a wait then fails, a second event reports it as failed. */
  | { type: "result"; result: Result<Untyped> }
  /** What is being waited for has changed state. */
  | { type: "wait"; ref: ObjectRef; done: boolean; reason: string; stuck: boolean }
  /** A run with waves or hooks begins its next part, such as `Wave -1`. */
  | { type: "step"; title: string }
  /** A line that a hook or a Job of a release has printed, with Secret values masked. */
  | { type: "log"; ref: ObjectRef; pod: string; container: string; text: string }
  /** A request failed and will be sent again. */
  | { type: "retry"; message: string; delayMs: number }
  /** Something to know that belongs to no single result. */
  | { type: "warning"; message: string };
