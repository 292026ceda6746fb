import type { KubeObject } from "../../core/object.ts";
import type { ReadAhead } from "../../run/read_ahead.ts";
import type { Task } from "../../run/run.ts";
import type { Overrides } from "../../wait/overrides.ts";
import type { Guards } from "../guards/guards.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";
import type { Reversal } from "../journal/journal.ts";
import type { ApplySet, SetMember } from "../set/apply_set.ts";
import type { Settings } from "../write/settings.ts";

/** What the steps of one run share. Each call fills in the parts that its plan uses. */
export interface Execution {
  run: ApplyRun;
  /** What an apply writes. */
  input: ManifestTask[];
  hooks?: ManifestTask[];
  isRelease?: boolean;
  /** What has been read so far of the objects that are to be written or removed. */
  lists?: ReadAhead;
  settings?: Settings;
  /** The objects that have passed a dry run already. */
  previewed?: Set<ManifestTask>;
  overrides?: Overrides;
  set?: ApplySet;
  /** The members that are due for deletion. */
  dropped?: readonly SetMember[];
  /** Those of them that were still there. */
  leftovers?: Task[];
  guards?: Guards;
  /** By uid, custom resources as they read before the run changed their CRD. */
  instances?: Map<string | undefined, KubeObject>;
  /** Whether no CRD defines this kind any longer. */
  isKindGone?(groupKind: string): Promise<boolean>;
  /** What has been read to explain refusals, so that many need it read only once. */
  causes?: { otherSets: Map<string, Promise<string | undefined>>; blockers?: Promise<Task[]> };
  undoing?: Undoing;
}

/** The parts that every apply fills in. */
export interface Writing {
  lists: ReadAhead;
  settings: Settings;
}

/** What the steps of a revert share. */
export interface Undoing {
  reversals: Reversal[];
  untouched: readonly Task[];
  /** The kinds of which the reverted run deleted an object. */
  deletedKinds: ReadonlySet<string>;
  /** The uid of each object that it deleted, with the new one once that is back. */
  newUids: Map<string | undefined, string | undefined>;
  /** How long a deletion that is under way may hold up the other objects. */
  patienceMs: number;
}
