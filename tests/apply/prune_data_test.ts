// Pruning spares what holds data, or what the rest of the set needs.
import assert from "node:assert/strict";
import { apply, waitFor } from "../../mod.ts";
import { actions, crd, deployment, namespace } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { anchor, prune, survives } from "./prune_support.ts";

const sandbox = useSandbox();

Deno.test("a namespace or CRD that something still needs survives, even with data loss allowed", async () => {
  const cluster = await sandbox.namespace();
  const user = {
    apiVersion: "example.com/v1",
    kind: "Needed",
    metadata: { name: "n", namespace: "needed" },
  };
  await apply(cluster, [namespace("needed"), crd("Needed"), user], { prune });
  const report = await apply(cluster, user, {
    prune,
    allowDataLoss: ["Namespace", "CustomResourceDefinition"],
  });
  assert.deepEqual(actions(report), ["unchanged", "skipped", "skipped"]);
  for (const target of ["ns/needed", "crd/neededs.example.com"]) await survives(cluster, target);
});

const storage = { accessModes: ["ReadWriteOnce"], storageClassName: "none" };
const disks = { dataVolumeTemplates: [{ metadata: { name: "disk" } }] };
const held = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: "held" }, spec });
const statefulSet = (whenDeleted) =>
  held("apps/v1", "StatefulSet", {
    ...deployment("held", { replicas: 0 }).spec,
    persistentVolumeClaimRetentionPolicy: { whenDeleted },
  });
const HOLDERS = [
  namespace("held"),
  crd("Held"),
  held("v1", "PersistentVolume", {
    ...storage,
    capacity: { storage: "1Gi" },
    hostPath: { path: "/data" },
  }),
  held("v1", "PersistentVolumeClaim", { ...storage, resources: { requests: { storage: "2Gi" } } }),
  held("cdi.kubevirt.io/v1", "DataVolume", {}),
  held("kubevirt.io/v1", "VirtualMachine", disks),
  held("pool.kubevirt.io/v1", "VirtualMachinePool", { virtualMachineTemplate: { spec: disks } }),
  statefulSet("Delete"),
];
const installKubeVirtKinds = () =>
  apply(sandbox.cluster, [
    crd("DataVolume", "cdi.kubevirt.io"),
    crd("VirtualMachine", "kubevirt.io"),
    crd("VirtualMachinePool", "pool.kubevirt.io"),
  ]);

for (const holder of HOLDERS) {
  Deno.test(`a ${holder.kind} with data survives pruning until its kind is allowed`, async () => {
    const cluster = await sandbox.namespace();
    await installKubeVirtKinds();
    await apply(cluster, [anchor, holder], { prune });
    const others = HOLDERS.map(({ kind }) => kind).filter((kind) => kind !== holder.kind);
    const { results } = await apply(cluster, anchor, { prune, allowDataLoss: others });
    assert.match(results[1].warnings[0], new RegExp(`allow data loss for ${holder.kind}$`));
    await survives(cluster, holder);
    await apply(cluster, anchor, { prune, allowDataLoss: [holder.kind] });
    await waitFor(cluster, holder, { for: "deleted" });
  });
}

Deno.test("a VM or StatefulSet that takes no data along is pruned", async () => {
  const cluster = await sandbox.namespace();
  await installKubeVirtKinds();
  await apply(cluster, [
    anchor,
    held("kubevirt.io/v1", "VirtualMachine", {}),
    statefulSet("Retain"),
  ], { prune });
  assert.deepEqual(actions(await apply(cluster, anchor, { prune })), [
    "unchanged",
    "deleted",
    "deleted",
  ]);
});
