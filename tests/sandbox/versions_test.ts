import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { cachedBinaries } from "../../lib/sandbox/binaries.ts";
import { apply, connect, get, list, pullSchemas, validateManifests } from "../../mod.ts";
import { actions, configMap, crd, deployment, job, secret, service } from "../support/objects.ts";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

/** `keelson sandbox` on one version. It is a process of its own, since test files share variables. */
async function sandboxOn(version: string) {
  const signal = AbortSignal.timeout(600_000);
  const assets = await cachedBinaries(version, ["kube-apiserver"], `No ${version}`, { signal });
  const cleanup = new AsyncDisposableStack();
  const home = cleanup.use(tempFolder());
  const child = cleanup.use(new Deno.Command(Deno.execPath(), {
    args: [...scriptArgs(join(ROOT, "cli/main.ts")), "sandbox"],
    clearEnv: true,
    env: bareEnv(home.path, { KUBEBUILDER_ASSETS: assets }),
    stdout: "piped",
    stderr: "piped",
  }).spawn());
  const stderr = child.stderr.text();
  const printed = await createInterface(Readable.from(child.stdout))[Symbol.asyncIterator]().next();
  const kubeconfig = /'(.*)'/.exec(printed.value)?.[1] ?? assert.fail(await stderr);
  return Object.assign(cleanup, { kubeconfig });
}

for (const version of ["1.25", "1.34"]) {
  Deno.test(`the main job works on Kubernetes ${version}`, async (t) => {
    await using sandbox = await sandboxOn(version);
    await using cluster = await connect({ kubeconfig: sandbox.kubeconfig });
    assert((await cluster.request("/version")).body.gitVersion.startsWith(`v${version}.`));

    const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } };
    const kept = [crd("Widget"), secret("token"), service("web", {}), job("migrate")];
    const first = [deployment("web"), ...kept, configMap("old"), widget];
    const second = [deployment("web", { image: "app:2" }), ...kept];
    const options = { prune: "shop", wait: true };
    const unchanged = (objects) => objects.map(() => "unchanged");
    const upgrade = ["updated", ...unchanged(kept), "deleted", "deleted"];

    await t.step("apply and wait", async () => {
      assert.deepEqual(actions(await apply(cluster, first, options)), first.map(() => "created"));
      assert.equal((await get(cluster, "deploy/web")).status.availableReplicas, 1);
      assert.equal((await get(cluster, "job/migrate")).status.succeeded, 1);
    });
    await t.step("repeat", async () => {
      assert.deepEqual(actions(await apply(cluster, first, options)), unchanged(first));
    });
    await t.step("diff", async () => {
      for (const strategy of ["three-way", "server-side"]) {
        const report = await apply(cluster, second, { prune: "shop", dryRun: true, strategy });
        assert.deepEqual(actions(report), upgrade);
        assert.equal(report.results[0].diff.after.spec.template.spec.containers[0].image, "app:2");
      }
      assert.equal((await get(cluster, "deploy/web")).metadata.generation, 1);
    });
    await t.step("upgrade and prune", async () => {
      assert.deepEqual(actions(await apply(cluster, second, options)), upgrade);
      assert.equal(await get(cluster, "cm/old"), undefined);
      assert.deepEqual(await list(cluster, "widgets"), []);
      assert.deepEqual(actions(await apply(cluster, second, options)), unchanged(second));
    });
    await t.step("apply on the server's side", async () => {
      const again = () =>
        apply(cluster, deployment("api"), { strategy: "server-side", wait: true });
      assert.deepEqual([actions(await again()), actions(await again())], [["created"], [
        "unchanged",
      ]]);
    });
    await t.step("pull schemas", async () => {
      const schemas = await pullSchemas(cluster);
      const misspelt = deployment("web");
      misspelt.spec.replicaz = 1;
      assert.deepEqual(validateManifests(second, { schemas }).findings, []);
      assert.equal(validateManifests([misspelt], { schemas }).valid, false);
    });
  });
}
