import type { Cluster } from "../lib/cluster/cluster.ts";
import { connect } from "../lib/cluster/connect.ts";
import type { Duration } from "../lib/core/duration.ts";
import { WRITE_TIMEOUT, type WriteOptions } from "../lib/core/options.ts";
import type { FlagValues } from "./command.ts";
import type { CLUSTER_FLAGS, CLUSTER_WRITE_FLAGS } from "./flags.ts";
import type { Outcome } from "./print_report.ts";
import { report, type ReportFlags } from "./report.ts";

export function connectWith(
  { kubeconfig, context, namespace }: FlagValues<typeof CLUSTER_FLAGS>,
  timeout?: Duration,
): Promise<Cluster> {
  return connect({ kubeconfig, context, namespace, timeout, handleSignals: true });
}

/** Connects, runs one write under the run's deadline, and prints its outcome. */
export async function writeToCluster<T extends Outcome>(
  flags: FlagValues<typeof CLUSTER_WRITE_FLAGS> & ReportFlags,
  write: (cluster: Cluster, options: WriteOptions) => Promise<T>,
): Promise<T> {
  using cluster = await connectWith(flags, flags.timeout ?? WRITE_TIMEOUT);
  const { namespace } = flags;
  // The connection carries the deadline, so that reading the input counts against it too.
  return await report(
    flags,
    (options) => write(cluster, { ...options, namespace, timeout: Infinity }),
  );
}
