// What keeps a run over objects near the server's limit within the memory of a small pod.
import { getOwn, isFields, setOwn } from "../../core/json.ts";
import type { Fields } from "../../core/object.ts";
import type { Outcome } from "../../run/run.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";

const LARGE_BYTES = 128 * 1024;
// Each object is copied about ten times on its way to the server and back.
const LARGE_BYTES_AT_ONCE = 2 * 2 ** 20;

/** Handles a stage. Unless the caller has set `concurrency`, large objects go last and few at a time. */
export async function handleBySize(
  run: ApplyRun,
  tasks: readonly ManifestTask[],
  step: (task: ManifestTask) => Promise<Outcome>,
): Promise<void> {
  const { concurrency } = run.options;
  const large = tasks.filter(isLarge);
  if (large.length === 0) return await run.handle(tasks, step, concurrency);
  const sharing = async (task: ManifestTask): Promise<Outcome> => {
    const outcome = await step(task);
    if (isLarge(task)) {
      for (const stored of [outcome.before, outcome.after]) shareText(stored, task.manifest);
    }
    return outcome;
  };
  if (concurrency) return await run.handle(tasks, sharing, concurrency);
  await run.handle(tasks.filter((task) => !isLarge(task)), step);
  const largest = Math.max(...large.map(({ size = 0 }) => size));
  await run.handle(large, sharing, Math.max(1, Math.floor(LARGE_BYTES_AT_ONCE / largest)));
}

function isLarge({ size = 0 }: ManifestTask): boolean {
  return size > LARGE_BYTES;
}

/** Points `stored` at the manifest's copy of each text that they agree on, so that one is freed. */
function shareText(stored: Fields | undefined, manifest: Fields): void {
  if (!stored) return;
  for (const [name, written] of Object.entries(manifest)) {
    const held = getOwn(stored, name);
    if (typeof held === "string" && held === written) setOwn(stored, name, written);
    else if (isFields(held) && isFields(written)) shareText(held, written);
  }
}
