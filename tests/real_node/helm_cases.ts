import assert from "node:assert/strict";
import { helm, keelson, recordLife } from "../release/chart_life.ts";
import { node, realNodeTest } from "../support/real_node.ts";

const sideBySide = (steps?) =>
  Promise.all(
    [helm(node.kubeconfig), keelson].map(async (tool) =>
      recordLife(await node.namespace(), tool, steps)
    ),
  );

realNodeTest(
  "hooks run in Helm's order and leave what Helm leaves, but a failed release is put back",
  async () => {
    const [theirs, life] = await sideBySide();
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
    const { events } = life.failingPostHook;
    const undoing = events.splice(events.indexOf("Pod/smoke failed") + 1);
    assert.deepEqual(new Set(undoing), new Set(["~ConfigMap/settings"]));
    assert.deepEqual(life, theirs);
  },
);

realNodeTest(
  "unlike Helm, a retried install runs the install hooks, and a repeat runs none",
  async () => {
    const [theirs, life] = await sideBySide({
      failingInstall: { fail: "migrate" },
      retry: { fail: "sweep" },
      repeat: { fail: "sweep" },
      failingUninstall: null,
    });
    const named = ({ events }) => events.join().match(/(?<=\+ConfigMap\/)(pre|post)-\w+/g);
    assert.deepEqual(life.failingInstall, theirs.failingInstall);
    assert.deepEqual(named(life.retry), ["pre-install", "post-install"]);
    assert.deepEqual(life.repeat.events, []);
    for (const step of [theirs.retry, theirs.repeat]) {
      assert.deepEqual(named(step), ["pre-upgrade", "post-upgrade"]);
    }
    assert.equal(life.failingUninstall.succeeded, false);
    assert.deepEqual(life.failingUninstall.events, theirs.failingUninstall.events);
  },
);
