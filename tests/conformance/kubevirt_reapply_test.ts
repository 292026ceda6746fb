import assert from "node:assert/strict";
import {
  apply,
  buildVm,
  get,
  migrateVm,
  parseManifests,
  patch,
  pauseVm,
  restartVm,
  startVm,
  stopVm,
  unpauseVm,
} from "../../mod.ts";
import { StandIn, vm } from "../kubevirt/lifecycle_stand_in.ts";
import {
  canonicalize,
  IDENTITY,
  poolOf,
  TOPOLOGY,
  withAdditions,
  writtenVm,
} from "../merge/vm_fixtures.ts";
import { conformanceTest, hasConformanceData, readData } from "../support/conformance.ts";
import { actions } from "../support/objects.ts";
import { TestSandbox } from "../support/sandbox.ts";

const sandbox = new TestSandbox();
if (hasConformanceData) {
  Deno.test.beforeAll(async () => {
    await sandbox.start({ controllers: false });
    await apply(sandbox.cluster, parseManifests(await readData("kubevirt/crds.json.gz")));
  });
  Deno.test.afterAll(() => sandbox.stop());
}

conformanceTest(
  "a VM re-applies as unchanged, and keeps its additions through an edit",
  async () => {
    await using kubevirt = await StandIn.start(sandbox);
    const { cluster, proxy } = kubevirt;
    const { results: [{ object }] } = await apply(cluster, writtenVm());
    const live = withAdditions(object);
    const path = `/apis/kubevirt.io/v1/namespaces/${cluster.namespace}/virtualmachines/web`;
    await cluster.request(path, {
      method: "PUT",
      body: live,
      query: { fieldValidation: "Strict" },
    });

    proxy.requests.length = 0;
    assert.deepEqual(actions(await apply(cluster, writtenVm())), ["unchanged"]);
    assert.deepEqual(proxy.requests.filter(({ method }) => method !== "GET"), []);

    const edited = writtenVm((spec, guest, domain) => {
      canonicalize(spec);
      delete domain.firmware;
      delete spec.template.metadata;
      domain.devices.interfaces[0].ports = [{ port: 443 }];
      domain.devices.disks.pop();
      guest.volumes.pop();
      spec.dataVolumeTemplates[0].spec.storage.resources.requests.storage = "20Gi";
    });
    assert.deepEqual(actions(await apply(cluster, edited)), ["updated"]);
    const { template, dataVolumeTemplates } = live.spec;
    template.metadata = { annotations: { [TOPOLOGY]: "v3" } };
    template.spec.domain.firmware = IDENTITY;
    template.spec.domain.devices.interfaces[0].ports = [{ port: 443 }];
    template.spec.domain.devices.disks.splice(1, 1);
    template.spec.volumes.splice(1, 1);
    dataVolumeTemplates[0].spec.storage.resources.requests.storage = "20Gi";
    const { spec, metadata } = await get(cluster, "vm/web");
    assert.deepEqual([spec, metadata.finalizers], [live.spec, live.metadata.finalizers]);
    assert.deepEqual(actions(await apply(cluster, edited)), ["unchanged"]);
  },
);

conformanceTest("runStrategy replaces running, and a pool's quantities are no drift", async () => {
  const cluster = await sandbox.namespace();
  const objects = [writtenVm(), poolOf(writtenVm())];
  await apply(cluster, objects);
  await patch(cluster, objects[0], { spec: { runStrategy: null, running: false } });
  await patch(cluster, objects[1], poolOf(writtenVm(canonicalize)), { type: "merge" });
  const report = await apply(cluster, objects);
  assert.deepEqual(actions(report), ["updated", "unchanged"]);
  const { running, runStrategy } = report.results[0].object.spec;
  assert.deepEqual([running, runStrategy], [undefined, "Always"]);
});

conformanceTest("a VM that Ansible made ends with one cloud-init volume", async () => {
  const cluster = await sandbox.namespace();
  const built = buildVm({
    name: "web",
    image: "os:1",
    memory: "1Gi",
    cloudInit: { userData: "#cloud-config" },
  });
  const ansibles = JSON.stringify(built).replaceAll("cloudinitdisk", "ansiblecloudinitdisk");
  await apply(cluster, JSON.parse(ansibles), { strategy: "patch" });
  await apply(cluster, built);
  assert.deepEqual((await get(cluster, built))?.spec, built.spec);
  assert.deepEqual(actions(await apply(cluster, built)), ["unchanged"]);
});

conformanceTest("every lifecycle call works on KubeVirt's own schemas", async () => {
  await using kubevirt = await StandIn.start(sandbox, vm("web", "Manual"));
  kubevirt.run();
  const nodeSelector = { "kubernetes.io/hostname": "node-7" };
  for (const call of [startVm, pauseVm, unpauseVm, migrateVm, restartVm, stopVm]) {
    const options = { wait: true, timeout: "60s", ...(call === migrateVm && { nodeSelector }) };
    assert.equal((await call(kubevirt.cluster, "web", options)).changed, true, call.name);
  }
  const [{ spec, status }] = await kubevirt.list("migration");
  assert.deepEqual(spec, { vmiName: "web", addedNodeSelector: nodeSelector });
  assert.equal(status.phase, "Succeeded");
  assert.deepEqual(await kubevirt.list("instance"), []);
});
