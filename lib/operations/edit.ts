import { raceRule } from "../apply/conflicts.ts";
import type { Run, Task } from "../apply/run.ts";
import { readExisting } from "../cluster/read.ts";
import { type Change, type PatchRequest, sendPatch } from "../cluster/write.ts";
import { hasStatus } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { retry } from "../core/retry.ts";

/** A patch that follows from one state of an object. */
export interface Edit extends Pick<PatchRequest, "subresource"> {
  /** @default "merge" */
  type?: "merge" | "strategic";
  body: Fields;
}

/**
 * Sends the patch that `decide` asks for, on condition that the object is still as it saw it, and
 * asks again if not. `decide` must ask for nothing once its patch is in place: that is what keeps a
 * lost reply from doing the work twice.
 */
export function editObject(
  { cluster, options }: Run,
  { scope, object }: Task,
  decide: (live: KubeObject) => Edit | undefined | Promise<Edit | undefined>,
): Promise<Change> {
  let known = object;
  let beforeLostReply: KubeObject | undefined;
  const attempt = async (): Promise<Change> => {
    const live = known ?? await readExisting(cluster, scope, options);
    known = undefined;
    const edit = await decide(live);
    if (!edit) return { before: beforeLostReply ?? live, after: live };

    const metadata = { ...edit.body.metadata, resourceVersion: live.metadata.resourceVersion };
    const request = { type: "merge" as const, ...edit, body: { ...edit.body, metadata } };
    try {
      const { body: after, warnings } = await sendPatch(cluster, scope, request, options);
      return { before: live, after, warnings };
    } catch (error) {
      if (hasStatus(error, 409) && error.repeated) beforeLostReply ??= live;
      throw error;
    }
  };
  // An object that has gone is not ours to bring back, so only a conflict is worth another try.
  const conflict = { ...raceRule(scope.name), matches: (error: unknown) => hasStatus(error, 409) };
  return retry(attempt, [conflict], { signal: options.signal });
}
