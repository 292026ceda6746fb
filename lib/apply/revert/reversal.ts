import type { KubeObject } from "../../core/object.ts";
import type { WriteOptions } from "../../core/options.ts";
import type { Run, Task } from "../../run/run.ts";
import type { ReadinessOptions } from "../../wait/options.ts";
import type { DataKind } from "../guards/data.ts";
import type { JournalEntry } from "./journal.ts";

/** Options of {@link revert}. */
export interface RevertOptions extends Omit<WriteOptions, "namespace">, ReadinessOptions {
  /**
   * Wait until what was put back is ready, and what was deleted is gone.
   * @default false
   */
  wait?: boolean;
  /**
   * The kinds that may be deleted although data goes with them.
   * @default []
   */
  allowDataLoss?: readonly DataKind[];
}

export type RevertRun = Run<RevertOptions & { fieldManager: string }>;

/** The undoing of what a run did to one object. */
export interface Reversal extends Task {
  entry: JournalEntry;
  /** Its earlier state, which decides its stage. */
  manifest?: KubeObject;
  /** The field manager of that run. */
  manager: string;
  /** The state in which this revert first found it. */
  found?: { before?: KubeObject };
}
