// Snapshots each VM that has the label snapshot=nightly, and keeps its newest seven. Run it nightly:
//   deno run -A examples/vm_snapshots.ts [NAMESPACE]
import {
  apply,
  type Cluster,
  InputError,
  KeelsonError,
  list,
  remove,
  waitFor,
} from "@keelson/keelson";
import { script } from "@keelson/keelson/script";

const KEPT = 7;
const SNAPSHOT = { apiVersion: "snapshot.kubevirt.io/v1beta1", kind: "VirtualMachineSnapshot" };
const labels = { snapshot: "nightly" };
const now = new Date().toISOString().replace(/\D/g, "").slice(0, 14);

await script(async (cluster) => {
  const vms = await list(cluster, { kind: "virtualmachines.kubevirt.io", labelSelector: labels });
  if (vms.length === 0) throw new InputError(`No VM in ${cluster.namespace} has snapshot=nightly`);

  for (const { metadata: { name } } of vms) {
    try {
      const taken = await takeSnapshot(cluster, name);
      console.log(`${name}: took ${taken}, and removed ${await removeOld(cluster, name)}`);
    } catch (error) {
      // One VM's failure must not cost the others their snapshots.
      if (!(error instanceof KeelsonError) || cluster.signal.aborted) throw error;
      console.error(`${name}: ${error.message}`);
      Deno.exitCode = 1;
    }
  }
}, { namespace: Deno.args[0], quiet: true });

async function takeSnapshot(cluster: Cluster, vm: string): Promise<string> {
  const snapshot = {
    ...SNAPSHOT,
    metadata: { name: `${vm}-${now}`, labels },
    spec: { source: { apiGroup: "kubevirt.io", kind: "VirtualMachine", name: vm } },
  };
  await apply(cluster, snapshot);
  const [ended] = await waitFor(cluster, [snapshot], {
    for: ({ status }) => status?.readyToUse || status?.phase === "Failed",
    timeout: "30m",
  });
  const { readyToUse, error } = ended!.status;
  if (!readyToUse) {
    throw new KeelsonError(`Failed to take a snapshot: ${error?.message ?? "no reason given"}`);
  }
  return snapshot.metadata.name;
}

/** Only snapshots that can be restored count towards the seven. */
async function removeOld(cluster: Cluster, vm: string): Promise<number> {
  const all = (await list(cluster, { ...SNAPSHOT, labelSelector: labels }))
    .filter(({ spec, metadata }) => spec.source.name === vm && !metadata.deletionTimestamp)
    .sort((a, b) => b.metadata.name.localeCompare(a.metadata.name));
  const old = [
    ...all.filter(({ status }) => status?.readyToUse).slice(KEPT),
    ...all.filter(({ status }) => status?.phase === "Failed"),
  ];
  if (old.length > 0) await remove(cluster, old);
  return old.length;
}
