import assert from "node:assert/strict";
import { chooseNamespace, resolveTarget, toSelection, withKind } from "../../lib/cluster/target.ts";

Deno.test("every form of target is read as a selection", () => {
  assert.deepEqual(toSelection("deploy"), { kind: "deploy" });
  assert.deepEqual(toSelection("deploy/web"), { kind: "deploy", name: "web" });
  const type = { apiVersion: "v1", kind: "Pod" };
  const metadata = { name: "a", namespace: "b" };
  assert.deepEqual(toSelection({ ...type, metadata, spec: {} }), { ...type, ...metadata });
});

Deno.test("a slip never widens a target", () => {
  const slips = [
    ["deploy/", /empty name/],
    [{ kind: "Pod", metadata: {} }, /empty name/],
    [{ kind: "Pod", nmae: "a" }, /nmae.*did you mean "name"/],
    [{ kind: "Pod", name: "a", labelSelector: "a=b" }, /both a name and a selector/],
    [{ kind: "Pod", name: "a", fieldSelector: "a=b" }, /both a name and a selector/],
    [{ kind: "Pod", fieldSelector: "" }, /expected FIELD=VALUE/],
    [{ kind: "Pod", dryRun: true }, /dryRun.*belongs in the options, after the target/],
    [{ kind: "Pod", name: "a", container: "b" }, /container.*belongs in the options/],
    [undefined, /needs a kind/],
  ];
  for (const [target, message] of slips) {
    assert.throws(() => toSelection(target), { name: "InputError", message });
  }
});

Deno.test("several kinds in one target are not taken for a misspelt kind", async () => {
  await assert.rejects(resolveTarget({}, "deploy,sts"), /Only list takes several kinds/);
});

Deno.test("withKind fills in only a kind that is missing", () => {
  const node = { apiVersion: "v1", kind: "Node" };
  assert.deepEqual(withKind(node, "a"), { ...node, name: "a" });
  assert.deepEqual(withKind(node, { labelSelector: "a" }), { ...node, labelSelector: "a" });
  assert.deepEqual(withKind(node, { apiVersion: "v2" }), { ...node, apiVersion: "v2" });
  for (const target of ["pod/a", { kind: "Pod" }, { metadata: { name: "a" } }, null]) {
    assert.equal(withKind(node, target), target);
  }
});

Deno.test("the namespace is the object's, then the call's, then the connection's", () => {
  const choose = (own, asked, namespaced = true) =>
    chooseNamespace({ namespace: "connection" }, { namespaced }, own, asked);
  assert.deepEqual(
    [choose("own"), choose("", "call"), choose(), choose("own", "call", false)],
    ["own", "call", "connection", undefined],
  );
  assert.throws(() => choose("own", "call"), /contradicts/);
  assert.throws(() => choose(undefined, ""), /Cannot use "" as a namespace/);
});
