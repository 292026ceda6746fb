import type { Cluster } from "../lib/cluster/cluster.ts";
import { connect } from "../lib/cluster/connect.ts";
import type { Duration } from "../lib/core/duration.ts";
import { InputError } from "../lib/core/errors.ts";
import { WRITE_TIMEOUT, type WriteOptions } from "../lib/core/options.ts";
import type { FlagValues } from "./command.ts";
import { LockHeld } from "./failure.ts";
import type { CLUSTER_FLAGS, CLUSTER_WRITE_FLAGS } from "./flags.ts";
import type { Printable } from "./print_report.ts";
import { report, type ReportFlags } from "./report.ts";
import { printAside } from "./terminal.ts";

export function connectWith(
  { kubeconfig, context, namespace, as: user, "as-group": groups }: FlagValues<
    typeof CLUSTER_FLAGS
  >,
  timeout?: Duration,
): Promise<Cluster> {
  if (groups && user === undefined) throw new InputError("The flag --as-group needs --as USER");
  const as = user === undefined ? undefined : { user, groups };
  return connect({ kubeconfig, context, namespace, as, timeout, handleSignals: true });
}

/** Connects, runs one write under the run's deadline and lock, and prints its outcome. */
export async function writeToCluster<T extends Printable>(
  flags: Omit<FlagValues<typeof CLUSTER_WRITE_FLAGS>, "output"> & ReportFlags & {
    "create-namespace"?: boolean;
  },
  write: (cluster: Cluster, options: WriteOptions) => Promise<T>,
): Promise<T> {
  const { namespace, lock, "wait-for-lock": wait, "create-namespace": createNamespace } = flags;
  if (wait && lock === undefined) {
    throw new InputError("The flag --wait-for-lock needs --lock NAME");
  }
  // The connection carries the deadline, so that the lock and reading the input count against it.
  using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
  try {
    return await report(flags, async (common, keep) => {
      const options = { ...common, namespace, timeout: Infinity };
      if (lock === undefined) return await write(cluster, options);
      const { checkLockName, withLock } = await import("../lib/lock/with_lock.ts");
      checkLockName(lock);
      if (options.dryRun) return await write(cluster, options);
      const run = await withLock(
        cluster,
        lock,
        async ({ cluster }) => keep(await write(cluster, options)),
        { wait, createNamespace, timeout: Infinity, onEvent: options.onEvent },
      );
      if (run.acquired) return run.value;
      const holder = JSON.stringify(run.holder);
      throw new LockHeld(`Skipped: the lock ${cluster.namespace}/${lock} is held by ${holder}`);
    });
  } catch (error) {
    if (error instanceof LockHeld && !flags.quiet) printAside(error.message);
    throw error;
  }
}
