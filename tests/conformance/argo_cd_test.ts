import assert from "node:assert/strict";
import { apply, connect, list, parseManifests, readiness } from "../../mod.ts";
import { conformanceTest, readData } from "../support/conformance.ts";
import { job, service } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { TestSandbox } from "../support/sandbox.ts";

conformanceTest(
  "one command installs Argo CD, which kubectl cannot, a repeat writes nothing, and it can be copied",
  async () => {
    const sandbox = new TestSandbox();
    await sandbox.start();
    await using _ = { [Symbol.asyncDispose]: () => sandbox.stop() };
    const stdin = await readData("argo-cd/install.yaml.gz");
    const input = ["-n", "argocd", "-f", "-"];
    await sandbox.kubectl(["create", "namespace", "argocd"], { check: true });
    assert.match(
      (await sandbox.kubectl(["apply", "--dry-run=server", ...input], { stdin })).stderr,
      /Too long/,
    );

    const first = await sandbox.keelson(["apply", ...input, "--wait", "-o", "json"], {
      stdin,
      check: true,
    });
    const { results } = JSON.parse(first.stdout);
    assert.equal(
      results.filter(({ action, object }) =>
        action === "created" && readiness(object).state === "ready"
      ).length,
      59,
    );
    using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace: "argocd" });
    assert.deepEqual(
      (await list(cluster, "pods")).map((pod) => pod.status.phase),
      Array(7).fill("Running"),
    );

    await using proxy = await startProxy(sandbox);
    const env = { KUBECONFIG: proxy.kubeconfig };
    const repeat = await sandbox.keelson(["apply", ...input, "--wait"], {
      stdin,
      env,
      check: true,
    });
    assert.match(repeat.stderr, /^59 unchanged in /);
    assert.deepEqual(
      proxy.requests.filter(({ method }) => method !== "GET").map(({ path }) => path),
      [],
    );
    assert.equal((await sandbox.keelson(["diff", ...input], { stdin })).code, 0);

    const nodePort = service("outside", { type: "NodePort" });
    await apply(cluster, [nodePort, job("migrate")], { prune: "extras", wait: true });
    const kinds = "all,cm,secret,sa,role,rolebinding,netpol";
    const dump = await sandbox.keelson(["get", kinds, "-n", "argocd", "--export"], { check: true });
    const copies = parseManifests(dump.stdout);
    const exported = copies.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    const installed = results.filter(({ ref }) => ref.namespace)
      .map(({ ref }) => `${ref.kind}/${ref.name}`);
    const missing = [...installed, "Service/outside", "Job/migrate"]
      .filter((name) => !exported.includes(name));
    assert.deepEqual(missing, ["Job/migrate"], "Only the Job that has ended is left out");
    const elsewhere = await sandbox.namespace();
    await apply(elsewhere, copies, { wait: true });
    using watched = await connect({ kubeconfig: proxy.kubeconfig, namespace: elsewhere.namespace });
    assert.equal((await apply(watched, copies)).changed, false);
    assert.deepEqual(proxy.requests.filter(({ method }) => method !== "GET"), []);
  },
);
