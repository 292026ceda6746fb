import * as fc from "fast-check";
import assert from "node:assert/strict";
import { apply } from "../../lib/apply/apply.ts";
import { get } from "../../lib/cluster/get.ts";
import { OPTIONS } from "../../lib/kubevirt/build/option_rules.ts";
import { buildVm, vmToInstance, vmToPool, vmToReplicaSet } from "../../lib/kubevirt/mod.ts";
import { parseManifests } from "../../lib/manifests/parse_manifests.ts";
import { validOptions } from "../kubevirt/build_arbitraries.ts";
import { defining, VECTORS } from "../kubevirt/build_support.ts";
import { conformanceTest, readData } from "../support/conformance.ts";
import { TestSandbox } from "../support/sandbox.ts";

const POOL_VERSIONS = ["pool.kubevirt.io/v1beta1", "pool.kubevirt.io/v1alpha1"];

conformanceTest(
  "the API server accepts what buildVm makes, under KubeVirt's schemas",
  async (t) => {
    const sandbox = new TestSandbox();
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(() => sandbox.stop());
    await sandbox.start({ controllers: false });
    const { cluster } = sandbox;
    const vms = { apiVersion: "v1", kind: "Namespace", metadata: { name: "vms" } };
    const crds = parseManifests(await readData("kubevirt/crds.json.gz"));
    await apply(cluster, [vms, ...crds], { wait: true });

    /** The stored spec is the one sent, so the server pruned nothing either. */
    const assertAccepted = async (objects) => {
      const { results } = await apply(cluster, objects, { validate: "strict" });
      assert.equal(results.length, objects.length);
      for (const [index, { action, ref, warnings }] of results.entries()) {
        assert.equal(action, "created");
        assert.deepEqual(warnings, []);
        // A report masks cloud-init data, and a read does not.
        assert.deepEqual((await get(cluster, ref)).spec, objects[index].spec);
      }
    };

    await t.step(
      "a field that the schema lacks is refused, so the checks below can fail",
      async () => {
        const vm = buildVm({ name: "a", definition: defining({ domain: { cpu: { coers: 2 } } }) });
        await assert.rejects(apply(cluster, vm, { validate: "strict" }), /coers/);
      },
    );

    await t.step("every vector", async () => {
      const valid = VECTORS.filter(({ expected }) => expected);
      assert.equal(valid.length, 14);
      await assertAccepted(valid.map(({ options }) => buildVm(options)));
    });

    const samples = await fc.sample(validOptions, { seed: 11, numRuns: 200 });

    await t.step("200 random option sets, in which every option occurs", async () => {
      for (const option of Object.keys(OPTIONS.fields)) {
        assert(samples.filter((options) => option in options).length >= 10, option);
      }
      await assertAccepted(
        samples.map((options, i) => buildVm({ ...options, name: `random-${i}` })),
      );
    });

    await t.step("every sibling kind", async () => {
      const siblings = samples.slice(0, 10).flatMap((options, i) => {
        const interfaces = options.interfaces?.map((entry) => ({ ...entry, macAddress: null }));
        const copyable = { ...options, name: `sibling-${i}`, smbiosUuid: null, interfaces };
        const bare = buildVm({
          ...copyable,
          dataVolumes: null,
          instancetype: null,
          preference: null,
        });
        return [
          vmToInstance(bare),
          vmToReplicaSet(bare, { replicas: i }),
          vmToPool(buildVm(copyable), { replicas: i, apiVersion: POOL_VERSIONS[i % 2] }),
        ];
      });
      await assertAccepted(siblings);
    });

    await t.step("the output of vm build, piped into apply", async () => {
      const stdin = "name: piped-a\n---\nname: piped-b\n";
      const args = ["vm", "build", "-f", "-", "--image", "example.com/a", "--user", "ops"];
      const { stdout } = await sandbox.keelson(args, { stdin, check: true });
      await sandbox.keelson(["apply", "-f", "-"], { stdin: stdout, check: true });
      const expected = buildVm({
        name: "piped-b",
        image: "example.com/a",
        cloudInit: { user: "ops" },
      });
      assert.deepEqual((await get(cluster, "vm/piped-b")).spec, expected.spec);
    });
  },
);
