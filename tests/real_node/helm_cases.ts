import assert from "node:assert/strict";
import { helm, recordLife } from "../release/chart_life.ts";
import { node, realNodeTest } from "../support/real_node.ts";

realNodeTest("Helm runs hooks by weight, name and kind, and deletes them by policy", async () => {
  const life = await recordLife(await node.namespace(), helm(node.kubeconfig));
  const of = (field) => Object.values(life).map((step) => step[field]);
  assert.deepEqual(of("succeeded"), [true, true, false, false, true]);
  assert.deepEqual(of("keptPassword"), [true, true, true, true, undefined]);
  assert.equal(
    life.install.events.join(" ").replaceAll("ConfigMap/", ""),
    "+z-first +Secret/once +y-second +a-bad-weight +b-no-weight +ServiceAccount/runner +runner " +
      "+Job/migrate Job/migrate succeeded +pre-install +a-last +two-events " +
      "-Job/migrate -runner -ServiceAccount/runner -y-second " +
      "+settings +Pod/smoke Pod/smoke succeeded +post-install",
  );
  assert(!life.failingPreHook.events.includes("~ConfigMap/settings"));
  assert(life.failingPostHook.events.includes("~ConfigMap/settings"));
  assert.deepEqual(
    life.uninstall.left.filter((name) => /kept|settings|Job|Secret|Deployment/.test(name)),
    ["ConfigMap/kept", "Job/sweep", "Secret/once"],
  );
});
