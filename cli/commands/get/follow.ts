import type { Cluster } from "../../../lib/cluster/cluster.ts";
import type { Selection } from "../../../lib/cluster/target.ts";
import { watch, type WatchEvent, type WatchOptions } from "../../../lib/cluster/watch.ts";
import { Deadline, sleep } from "../../../lib/core/deadline.ts";
import { waitForReader } from "../../terminal.ts";

/**
 * Shows the changes to each target until `show` gives false. Those that come together are shown
 * together, so that the first table has its columns in line.
 */
export async function follow(
  cluster: Cluster,
  targets: readonly Selection[],
  options: WatchOptions,
  show: (events: WatchEvent[], target: Selection) => boolean | Promise<boolean>,
): Promise<void> {
  using following = new Deadline(Infinity, cluster.signal);
  const { signal } = following;
  const ended = Promise.withResolvers<void>();
  let shown = Promise.resolve();

  const read = async (target: Selection): Promise<void> => {
    const waiting: WatchEvent[] = [];
    const showWaiting = async (): Promise<void> => {
      await sleep(0, signal);
      if (!await show(waiting.splice(0), target)) ended.resolve();
    };
    for await (const event of watch(cluster, target, { ...options, signal })) {
      if (waiting.push(event) === 1) shown = shown.then(showWaiting).catch(ended.reject);
      await waitForReader(signal);
    }
  };
  for (const target of targets) read(target).catch(ended.reject);
  if (targets.length > 0) await ended.promise;
}
