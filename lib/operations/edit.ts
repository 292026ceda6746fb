import { checkScaleDown } from "../apply/write/harmful_writes.ts";
import { readExisting, readObject } from "../cluster/read.ts";
import { type PatchRequest, sendPatch } from "../cluster/write.ts";
import { overlay } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import type { WriteOptions } from "../core/options.ts";
import { mayHaveActed } from "../core/transient.ts";
import { readAndWrite } from "../run/conflicts.ts";
import type { Outcome, Run, Task } from "../run/run.ts";
import { leftSelection } from "../run/select.ts";

/** A patch that follows from one state of an object. */
export interface Edit extends Pick<PatchRequest, "subresource"> {
  /** @default "merge" */
  type?: "merge" | "strategic";
  body: Fields;
  fieldManager?: string;
}

/**
 * Asks for nothing once its patch is in place, which keeps a lost reply from doing the work twice.
 * After one, `beforeLostReply` is the state that the patch was sent to.
 */
export type Decide = (
  live: KubeObject,
  beforeLostReply?: KubeObject,
) => Edit | undefined | Promise<Edit | undefined>;

const DELETED = { skipped: "It was deleted meanwhile" };

/**
 * Sends the patch that `decide` asks for, on condition that the object is still as it saw it, and
 * asks again if not. An object that was selected is skipped once the selection has lost it.
 */
export async function editObject(
  run: Run<WriteOptions & { allowDataLoss?: readonly string[] }>,
  task: Task,
  decide: Decide,
): Promise<Outcome> {
  const { cluster, options } = run;
  const { scope } = task;
  const known = [task.object ?? await readExisting(cluster, scope, options)];
  let beforeLostReply: KubeObject | undefined;
  const outcome = await readAndWrite<Outcome | undefined>({
    name: scope.name,
    signal: options.signal,
    read: async () => known.pop() ?? await readObject(cluster, scope, options),
    async write(live) {
      if (!live) return task.object && DELETED;
      const edit = await decide(live, beforeLostReply);
      if (!edit) return { before: beforeLostReply ?? live, after: live };
      const skipped = await leftSelection(run, task, live);
      if (skipped) return { skipped, object: live };
      await checkScaleDown(live, overlay(live, edit.body) as KubeObject, options.allowDataLoss);

      const metadata = { ...edit.body.metadata, resourceVersion: live.metadata.resourceVersion };
      const request = { type: "merge" as const, ...edit, body: { ...edit.body, metadata }, live };
      try {
        const writer = { ...options, fieldManager: edit.fieldManager };
        const { body: after, warnings } = await sendPatch(cluster, scope, request, writer);
        return { before: live, after, warnings };
      } catch (error) {
        beforeLostReply = mayHaveActed(error) && !options.dryRun ? live : undefined;
        throw error;
      }
    },
  });
  // For an object that was asked for by name, starting over ends with a 404.
  return outcome ?? await editObject(run, task, decide);
}

export function withWarnings(outcome: Outcome, warnings: readonly string[]): Outcome {
  if ("skipped" in outcome) return outcome;
  return { ...outcome, warnings: [...outcome.warnings ?? [], ...warnings] };
}
