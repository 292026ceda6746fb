import type { Cluster } from "../../cluster/cluster.ts";
import type { WriteOptions } from "../../core/options.ts";
import { withLock } from "../../lock/with_lock.ts";
import type { SetPlace } from "../input/set_name.ts";
import { recordName } from "./apply_set.ts";

/** Waits for the lock of a release, a Lease with the name of its record. A dry run takes none. */
export async function underLock<T>(
  cluster: Cluster,
  { namespace, name }: SetPlace,
  given: WriteOptions & { createNamespace?: boolean },
  work: (held: Cluster) => Promise<T>,
): Promise<T> {
  if (given.dryRun) return await work(cluster);
  const { signal, onEvent, createNamespace } = given;
  const timeout = given.timeout ?? undefined;
  const options = { namespace, wait: true, timeout, signal, onEvent, createNamespace };
  const run = await withLock(cluster, recordName(name), (lock) => work(lock.cluster), options);
  return (run as { value: T }).value;
}
