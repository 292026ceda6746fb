import { unlessForbidden } from "../../core/errors.ts";
import type { Outcome, Task } from "../../run/run.ts";
import { withNamespaceAdvice } from "../input/namespaces.ts";
import type { RecordStep } from "../plan/steps.ts";
import {
  type ApplySet,
  except,
  memberOf,
  type Progress,
  type SetMember,
} from "../set/apply_set.ts";
import type { Execution, Writing } from "./execution.ts";
import { explainRefusal } from "./explain.ts";
import { readLeftovers } from "./leftovers.ts";
import { updateAdmissionEarly } from "./write.ts";

export async function updateRecord(execution: Execution, step: RecordStep): Promise<void> {
  const { run, input, undoing } = execution;
  const set = execution.set as ApplySet;
  const { add, drop = [], reread, deleteIfEmpty } = step;
  if (reread && (run.options.dryRun || !input.some(({ result }) => result?.changed))) return;
  if (reread || undoing) await set.read();
  const progress = step.completes
    ? { ran: (await import("./occasion.ts")).fingerprintsOf(execution, { wanted: add }) }
    // After a revert that fell short, the run that it was about stays pending.
    : undoing && run.failed
    ? undefined
    : step.progress;
  if (drop.length > 0) await forgetAbsent(execution, step, progress);
  else {
    await set.update(add, [], progress).catch(async (error) => {
      const isMended = await updateAdmissionEarly(execution as Execution & Writing, [error]);
      if (isMended) return await set.update(add, [], progress);
      const advised = withNamespaceAdvice(error, set.place.namespace, "Cannot record the set: ");
      await explainRefusal(execution, advised);
    });
  }
  // An empty record that the account may not delete does no harm.
  if (deleteIfEmpty && set.members.length === 0) await set.delete().catch(unlessForbidden);
}

export function deleteRecord(execution: Execution, record: Task): Promise<void> {
  const { run, leftovers = [], dropped = [] } = execution;
  const set = execution.set as ApplySet;
  return run.handle([record], async (): Promise<Outcome> => {
    const { namespace, name } = set.place;
    if (!set.parent) return { warnings: [`There is no set ${namespace}/${name}`] };
    const spared = leftovers.filter(({ result }) => result?.action === "skipped");
    if (spared.length === 0) return await set.delete();
    await set.update([], except(dropped, spared.map(memberOf)));
    return { skipped: "Not deleted. It lists the members that were spared", object: set.parent };
  });
}

/**
 * Takes off the record those of `members` that are gone or going. An overlapping run may create one
 * meanwhile. It looks at the record after that, and this looks again after the record, so one of
 * the two sees the other.
 */
async function forgetAbsent(
  execution: Execution,
  { add, drop: members = [] }: RecordStep,
  progress?: Progress,
): Promise<void> {
  const { run, leftovers } = execution;
  const set = execution.set as ApplySet;
  if (run.options.dryRun) return;
  const present = async (some: readonly SetMember[]): Promise<SetMember[]> =>
    (await readLeftovers(execution, some))
      .filter(({ object }) => !object?.metadata.deletionTimestamp).map(memberOf);
  const staying = leftovers?.filter(({ result }) => result?.action === "skipped").map(memberOf);
  const gone = except(members, staying ?? await present(members));
  await set.update(add, gone, progress);
  await set.update(await present(gone));
}
