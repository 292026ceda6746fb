import assert from "node:assert/strict";
import { connect, list, readiness } from "../../mod.ts";
import { conformanceTest, readData } from "../support/conformance.ts";
import { startProxy } from "../support/proxy.ts";
import { TestSandbox } from "../support/sandbox.ts";

conformanceTest(
  "one command installs Argo CD, which kubectl cannot, and a repeat writes nothing",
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
  },
);
