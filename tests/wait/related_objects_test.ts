import assert from "node:assert/strict";
import { apply } from "../../lib/apply/apply.ts";
import { get } from "../../lib/cluster/get.ts";
import { waitFor } from "../../lib/wait/wait_for.ts";
import { useSandbox } from "../support/sandbox.ts";
import { change, configMap, create, define, through } from "./fixtures.ts";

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
  const warnings: string[] = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  assert.deepEqual(await waitFor(cluster, note!, { onEvent }), note);
  assert.match(warnings.join("|"), /^Note \S+: assumed ready: it has no status[^|]*$/);
  await assert.rejects(
    waitFor(cluster, widget!, { timeout: 0 }),
    /no controller has written.*\n.*keelson.dev\/wait: "false"/,
  );
  await waitFor(cluster, widget!, { timeout: 0, readyWhen: { Widget: "exists" } });
  await assert.rejects(
    waitFor(cluster, widget!, { readyWhen: { widgets: "exists" } }),
    /InputError.*readyWhen.widgets.*expected a kind/,
  );
});

Deno.test("apply waits and prunes with configuration, annotated objects and guesses", async () => {
  const cluster = await sandbox.namespace();
  const kinds = [
    ["monitoring.coreos.com", "ServiceMonitor"],
    ["monitoring.coreos.com", "PrometheusRule"],
    ["networking.istio.io", "VirtualService"],
    ["example.org", "Silent"],
  ] as const;
  await Promise.all([
    ...kinds.map(([group, kind]) => define(cluster, group, kind, { status: {} })),
    define(cluster, "example.org", "Memo"),
  ]);
  const manifest = (group: string, kind: string, wait?: string) => ({
    apiVersion: `${group}/v1`,
    kind,
    metadata: { name: "a", annotations: wait ? { "keelson.dev/wait": wait } : {} },
  });
  const options = { wait: true, prune: "shop", timeout: "1m" };
  await apply(cluster, configMap("old"), options);

  for (const goal of ["flase", "jsonpath={.a[}"]) {
    await assert.rejects(
      apply(cluster, [configMap("new"), manifest("example.org", "Silent", goal)], options),
      /InputError(?=.*Silent).*keelson.dev\/wait.* must be "false" or a goal/,
    );
  }
  assert.equal(await get(cluster, "cm/new"), undefined);

  const { results } = await apply(cluster, [
    ...kinds.map(([group, kind]) => manifest(group, kind, kind === "Silent" ? "false" : undefined)),
    manifest("example.org", "Memo"),
  ], options);
  assert.deepEqual(
    results.map(({ action, warnings }) => [action, ...warnings].join(": ").slice(0, 22)),
    [...kinds.map(() => "created"), "created: assumed ready", "deleted"],
  );

  // The annotation is about readiness, and leaves a goal that the caller spelt out alone.
  const spelt = { for: { condition: "Done" }, timeout: 0 };
  await waitFor(cluster, "silent/a", { timeout: 0 });
  await assert.rejects(waitFor(cluster, "silent/a", spelt), /no Done condition/);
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

const VM_KINDS = ["VirtualMachine", "VirtualMachineInstance"];
let vmKindsDefined: Promise<unknown> | undefined;

async function namespaceWithVms() {
  const cluster = await sandbox.namespace();
  vmKindsDefined ??= Promise.all(VM_KINDS.map((kind) => define(cluster, "kubevirt.io", kind)));
  await vmKindsDefined;
  return cluster;
}

Deno.test("apply takes a RerunOnFailure VM that was stopped for ready, but not a new one", async () => {
  const cluster = await namespaceWithVms();
  const spec = { runStrategy: "RerunOnFailure" };
  const vm = { apiVersion: "kubevirt.io/v1", kind: VM_KINDS[0], metadata: { name: "a" }, spec };
  await apply(cluster, vm);
  await change(cluster, "virtualmachine/a", { status: { printableStatus: "Stopped" } });
  await assert.rejects(waitFor(cluster, vm, { timeout: 0 }), /Stopped, strategy RerunOnFailure/);
  // KubeVirt copies the strategy into the status once it has made the first instance.
  await change(cluster, "virtualmachine/a", { status: spec });
  const { results: [result] } = await apply(cluster, vm, { wait: true, timeout: "1m" });
  assert.deepEqual([result?.action, result?.warnings], ["unchanged", []]);
});

Deno.test("waitFor gives a VM that has run once the verdict of its instance", async () => {
  const cluster = await namespaceWithVms();
  const both = { apiVersion: "kubevirt.io/v1", metadata: { name: "a" } };
  const [vm] = await Promise.all([
    create(cluster, {
      ...both,
      kind: VM_KINDS[0],
      spec: { runStrategy: "Once" },
      status: { created: true, printableStatus: "Stopped" },
    }),
    create(cluster, { ...both, kind: VM_KINDS[1], status: { phase: "Failed" } }),
  ]);
  await assert.rejects(waitFor(cluster, vm), /^FailedError.*its instance: phase Failed/);
  await change(cluster, "virtualmachineinstance/a", { status: { phase: "Succeeded" } });
  assert.deepEqual(await waitFor(cluster, vm), vm);
});
