// Scales a namespace down for the night, and back up in the morning:
//
//   0 20 * * 1-5  deno run -A night_scale.ts down staging
//   0 7  * * 1-5  deno run -A night_scale.ts up staging
//
// Each workload remembers its own count in an annotation, written before it is scaled down and
// removed after it is scaled up. So a run may be repeated, or killed at any point.
import { type Cluster, list, type ObjectOf, patch, scale, waitFor } from "@keelson/keelson";
import { Deployment, StatefulSet } from "@keelson/keelson/kinds";
import { script } from "@keelson/keelson/script";

type Workload = ObjectOf<typeof Deployment | typeof StatefulSet>;

const DAY_REPLICAS = "example.com/day-replicas";

const [direction, namespace] = Deno.args;
if ((direction !== "down" && direction !== "up") || !namespace) {
  console.error("Usage: night_scale.ts down|up NAMESPACE");
  Deno.exit(2);
}

await script(async (cluster) => {
  const workloads = await list(cluster, [Deployment, StatefulSet]);
  const step = direction === "down" ? scaleDown : scaleUp;
  await Promise.all(workloads.map((workload) => step(cluster, workload)));
  await waitFor(cluster, workloads, { timeout: "10m" });
}, { namespace, quiet: true });

async function scaleDown(cluster: Cluster, workload: Workload): Promise<void> {
  const { replicas } = workload.spec;
  // Scaling such a StatefulSet down would delete its claims.
  const losesData = workload.kind === "StatefulSet" &&
    workload.spec.persistentVolumeClaimRetentionPolicy?.whenScaled === "Delete";
  if (replicas === 0 || losesData) return;
  await remember(cluster, workload, String(replicas));
  await resize(cluster, workload, 0);
}

async function scaleUp(cluster: Cluster, workload: Workload): Promise<void> {
  const remembered = workload.metadata.annotations?.[DAY_REPLICAS];
  if (remembered === undefined) return;
  // If someone scaled it up during the night, their count stands.
  if (workload.spec.replicas === 0) await resize(cluster, workload, Number(remembered));
  await remember(cluster, workload, null);
}

async function remember(cluster: Cluster, workload: Workload, count: string | null): Promise<void> {
  await patch(cluster, workload, { metadata: { annotations: { [DAY_REPLICAS]: count } } });
}

async function resize(cluster: Cluster, workload: Workload, replicas: number): Promise<void> {
  const { kind, metadata, spec } = workload;
  await scale(cluster, workload, replicas, { currentReplicas: spec.replicas });
  console.log(`${kind} ${metadata.name}: ${spec.replicas} -> ${replicas}`);
}
