import assert from "node:assert/strict";
import { apply } from "../../mod.ts";
import { releases, snapshot } from "../apply/revert_support.ts";
import { failureOf } from "../support/objects.ts";
import { BUSYBOX, busyboxTemplate, node, realNodeTest } from "../support/real_node.ts";

realNodeTest(
  "an atomic release whose container crashes on its new settings is undone",
  async () => {
    const cluster = await node.namespace();
    const [first, second] = releases();
    for (const release of [first, second]) {
      const main = {
        name: "main",
        image: BUSYBOX,
        command: ["sh", "-c", 'test "$mode" = safe && touch /ready && exec sleep 3600'],
        env: [{ name: "RELEASE", value: release === first ? "1" : "2" }],
        envFrom: [{ configMapRef: { name: "settings" } }],
        readinessProbe: { exec: { command: ["test", "-e", "/ready"] }, periodSeconds: 1 },
      };
      const { spec } = release.find(({ kind }) => kind === "Deployment");
      spec.template = busyboxTemplate("web", undefined, { containers: [main] });
    }
    const options = { atomic: true, prune: "shop" };
    await apply(cluster, first, options);
    const expected = await snapshot(cluster);
    const { message } = await failureOf(apply(cluster, second, { ...options, stuckTimeout: 0 }));
    assert.match(message, /exited with code 1[^]*Reverted 5 objects$/);
    assert.deepEqual(await snapshot(cluster), expected);
    assert.equal((await apply(cluster, first, options)).changed, false);
  },
);
