// What a run did to each object, as plain data with real Secret values. It lives only in memory.
import { InputError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { type ApplyReport, JOURNAL, type Report } from "../../core/result.ts";
import type { Task } from "../../run/run.ts";
import type { SetPlace } from "../input/set_name.ts";
import type { SetChange } from "../set/apply_set.ts";

export interface Journal {
  server: string;
  /** The run's field manager. */
  manager: string;
  /** The objects that the run may have changed, in the order of its report. */
  entries: JournalEntry[];
  /** The other objects of the input, which may need what the run created. */
  untouched: Task[];
  set?: SetChange;
  /** The Lease of the release, which a revert takes too. */
  lock?: SetPlace;
}

/** The writes of one run to one object, and how far a revert has got with them. */
export interface JournalEntry extends Pick<Task, "scope" | "ref" | "unlisted"> {
  /** The state that the first write was sent against. */
  before?: KubeObject;
  /** The state that the last write left, unless that deleted it or none is known to have arrived. */
  after?: KubeObject;
  /** The run may have deleted `before`. */
  deleted?: boolean;
  /** Other writers' changes may lie between `before` and `after`. */
  mixed?: boolean;
  /** Set while the last write may yet arrive: the version that it is bound to, and what it sent. */
  unanswered?: { resourceVersion?: string; manifest?: Manifest };
  /** What a revert creates in place of `before`, once it has begun to. */
  revival?: Manifest;
  /** The uid of that new object. */
  revivedAs?: string;
  /** A revert has finished with it, so whatever changes from now on is another writer's. */
  undone?: boolean;
}

/** The undoing of one entry. */
export interface Reversal extends Task {
  entry: JournalEntry;
  /** The field manager of the reverted run. */
  manager: string;
  /** Its earlier state, or else what the run created, which decides its stage. */
  manifest?: KubeObject;
  /** The state in which this revert first found it. */
  found?: { before?: KubeObject };
}

export function isWritten({ deleted, after, unanswered }: JournalEntry): boolean {
  return Boolean(deleted || after || unanswered);
}

/** Behind a function, so that printing the report cannot show a Secret's values. */
export function attachJournal<T>(report: Report<T>, journal: Journal): ApplyReport<T> {
  return Object.defineProperty(report, JOURNAL, { value: () => journal }) as ApplyReport<T>;
}

export function journalOf(report: ApplyReport<unknown>): Journal {
  const journal = report?.[JOURNAL]?.();
  if (journal) return journal as Journal;
  throw new InputError(
    "Cannot revert this report: give the same object that apply returned, or its error's report. " +
      "The earlier states hold Secret values, so no copy, clone or JSON of a report has them",
  );
}
