import assert from "node:assert/strict";
import { resolveNamed } from "../../lib/cluster/target.ts";
import { Deadline } from "../../lib/core/deadline.ts";
import { waitAll } from "../../lib/wait/wait_all.ts";
import { apply, waitFor } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { BUSYBOX, busyboxTemplate, node, realNodeTest } from "../support/real_node.ts";

realNodeTest(
  "a failed wait quotes the log of a crashing container, and masks Secrets",
  async () => {
    const cluster = await node.namespace();
    const script = 'seq 50; echo "cannot reach db as admin:$PASSWORD" >&2; exit 3';
    const main = { name: "main", image: BUSYBOX, command: ["sh", "-c", script] };
    const containers = [{ ...main, envFrom: [{ secretRef: { name: "db" } }] }];
    const objects = [
      { kind: "Secret", metadata: { name: "db" }, stringData: { PASSWORD: "hunter2" } },
      {
        kind: "Deployment",
        metadata: { name: "web" },
        spec: {
          // Without this, a container counts as available for the moment that it runs.
          minReadySeconds: 30,
          selector: { matchLabels: { app: "web" } },
          template: busyboxTemplate("web", undefined, { containers }),
        },
      },
    ];
    const quoted =
      /log of container main in Pod web-\S+ ends:\n +42\n[^]*cannot reach db as admin:\*\*\*/;
    const failsWith = (check: (message: string) => void, work: () => Promise<unknown>) =>
      eventually(async () => check(await work().then(() => "", ({ message }) => message)), 90_000);

    await failsWith(
      (message) => assert.match(message, quoted),
      () => apply(cluster, objects, { wait: true, stuckTimeout: 0 }),
    );
    await failsWith(
      (message) => assert.match(message, quoted),
      () => waitFor(cluster, "deploy/web", { timeout: 0 }),
    );
    await failsWith(
      (message) => assert.match(message, /^(?![^]*cannot reach)[^]*last exited with code 3/),
      () => waitFor(cluster, "deploy/web", { timeout: 0, quoteLogs: false }),
    );
  },
);

realNodeTest("a container with no probe settles only by staying up for 10 s", async () => {
  const cluster = await node.namespace();
  const settle = async (name: string, script: string, timeout: string) => {
    const spec = {
      selector: { matchLabels: { app: name } },
      template: busyboxTemplate(name, script),
    };
    const { results } = await apply(cluster, { kind: "Deployment", metadata: { name }, spec });
    const written = results[0].object;
    const items = [{ scope: await resolveNamed(cluster, written), written }];
    await waitFor(cluster, written, { for: ({ status }) => status?.availableReplicas === 1 });
    using deadline = new Deadline(timeout);
    const [result] = await waitAll(cluster, items, { settle: true, signal: deadline.signal });
    return result!;
  };
  const [steady, brief] = await Promise.all([
    settle("steady", "sleep 3600", "1m"),
    settle("brief", "sleep 4; exit 3", "20s"),
  ]);
  assert.equal(steady.error, undefined);
  assert.match(String(brief.error), /TimeoutError[^]*(restart|exited with code 3)/);
});
