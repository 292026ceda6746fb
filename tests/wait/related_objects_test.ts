import assert from "node:assert/strict";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { useSandbox } from "../support/sandbox.ts";
import { change, create, define, through } from "./fixtures.ts";

const sandbox = useSandbox({ controllers: false });

Deno.test("waitFor needs no status from a custom kind that has no status subresource", async () => {
  const cluster = await sandbox.namespace();
  await Promise.all([
    define(cluster, "example.com", "Note"),
    define(cluster, "example.com", "Widget", { status: {} }),
  ]);
  const [note, widget] = await Promise.all(
    ["Note", "Widget"].map((kind) =>
      create(cluster, { apiVersion: "example.com/v1", kind, metadata: { name: "a" } })
    ),
  );
  assert.deepEqual(await waitFor(cluster, note!), note);
  await assert.rejects(waitFor(cluster, widget!, { timeout: 0 }), /no controller has written/);
});

Deno.test("waitFor passes a claim that binds on first use, if it may read the class", async () => {
  const cluster = await sandbox.namespace();
  await create(cluster, {
    kind: "StorageClass",
    metadata: { name: "late" },
    provisioner: "example.com/disk",
    volumeBindingMode: "WaitForFirstConsumer",
  });
  const spec = {
    storageClassName: "late",
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  };
  await create(cluster, { kind: "PersistentVolumeClaim", metadata: { name: "a" }, spec });
  for (const timeout of [0, "1m"]) {
    assert.equal((await waitFor(cluster, "pvc/a", { timeout })).status.phase, "Pending");
  }
  const rules = [{ apiGroups: [""], resources: ["persistentvolumeclaims"], verbs: ["get"] }];
  const { kubeconfig } = await sandbox.account(cluster.namespace, rules);
  await using limited = await through(kubeconfig, cluster.namespace);
  await assert.rejects(
    waitFor(limited.cluster, "pvc/a", { timeout: 0 }),
    /^TimeoutError.*phase Pending$/,
  );
});

Deno.test("waitFor gives a VM that has run once the verdict of its instance", async () => {
  const cluster = await sandbox.namespace();
  const kinds = ["VirtualMachine", "VirtualMachineInstance"];
  await Promise.all(kinds.map((kind) => define(cluster, "kubevirt.io", kind)));
  const both = { apiVersion: "kubevirt.io/v1", metadata: { name: "a" } };
  const [vm] = await Promise.all([
    create(cluster, {
      ...both,
      kind: kinds[0],
      spec: { runStrategy: "Once" },
      status: { created: true, printableStatus: "Stopped" },
    }),
    create(cluster, { ...both, kind: kinds[1], status: { phase: "Failed" } }),
  ]);
  await assert.rejects(waitFor(cluster, vm), /^FailedError.*its instance: phase Failed/);
  await change(cluster, "virtualmachineinstance/a", { status: { phase: "Succeeded" } });
  assert.deepEqual(await waitFor(cluster, vm), vm);
});
