import assert from "node:assert/strict";
import { apply, patch, toYaml } from "../../mod.ts";
import { configMap, deployment, secret, service } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox();

function diff(cluster, objects, flags, env?) {
  const stdin = objects.map((object) => toYaml(object)).join("---\n");
  const args = ["diff", "-f", "-", "-n", cluster.namespace, ...flags.split(" ")];
  return sandbox.keelson(args, { stdin, env });
}

Deno.test("diff -o markdown shows changes and deletions, and no Secret value", async () => {
  const cluster = await sandbox.namespace();
  const before = [configMap("a"), configMap("old"), secret("key")];
  await apply(cluster, before, { prune: "shop" });
  const flags = "--prune shop -o markdown";
  const after = [configMap("a", { key: "new" }), secret("key", { key: "hunter2" })];
  const { code, stdout } = await diff(cluster, after, flags);
  assert.equal(code, 1);
  assert.match(
    stdout,
    /^\*\*2 updated, 1 deleted in .*\n[^]*\+ {2}key: new[^]*^- deleted `ConfigMap \S+old`/m,
  );
  assert(!stdout.includes("hunter2") && !stdout.includes(btoa("hunter2")));
  assert.deepEqual(await diff(cluster, before, `${flags} -q`), { code: 0, stdout: "", stderr: "" });
});

Deno.test("diff -o markdown puts a refusal in the comment, whoever refuses", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("web"));
  const moved = { ...deployment("other"), metadata: { name: "web" } };
  const byServer = await diff(cluster, [configMap("a"), moved], "-o markdown");
  assert.equal(byServer.code, 3);
  assert.match(byServer.stdout, /^- created `ConfigMap[^]*^- failed `Deployment[^]*immutable/m);
  const byUs = await diff(
    cluster,
    [configMap("a"), configMap("a", { key: "other" })],
    "-o markdown",
  );
  assert.equal(byUs.code, 2);
  assert.match(
    byUs.stdout,
    /^\*\*This change cannot be previewed\*\*\n\n```text\n.*ConfigMap/m,
  );
});

Deno.test("diff tells a read-only account that a preview needs the write verbs", async () => {
  const cluster = await sandbox.namespace();
  const rule = { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] };
  const { kubeconfig } = await sandbox.account(cluster.namespace, [rule]);
  const { code, stderr } = await diff(cluster, [configMap("a")], "-q", { KUBECONFIG: kubeconfig });
  assert.equal(code, 3);
  assert.match(stderr, /cannot create .* needs the write verbs/);
  assert.doesNotMatch(stderr, /cronjob/);
});

Deno.test("the documented drift check sees the fields and objects that others added", async () => {
  const cluster = await sandbox.namespace();
  const objects = [
    deployment("web"),
    service("web", { type: "NodePort" }),
    configMap("a"),
    secret("b"),
  ];
  await apply(cluster, objects, { prune: "shop", wait: true });
  const check = () => diff(cluster, objects, "--prune shop --strategy replace -q");
  assert.deepEqual(await check(), { code: 0, stdout: "", stderr: "" });
  await patch(cluster, "cm/a", { data: { added: "by hand" } });
  await sandbox.kubectl(["set", "env", "deploy/web", "DEBUG=1", "-n", cluster.namespace]);
  assert.equal((await diff(cluster, objects, "--prune shop")).code, 0);
  const { code, stdout } = await check();
  assert.equal(code, 1);
  assert.match(stdout, /^-.*DEBUG[^]*^-.*by hand/m);

  await apply(cluster, deployment("stray"));
  const others = ["get", "deploy,svc", "-l", "!applyset.kubernetes.io/part-of", "-o", "name"];
  const strays = await sandbox.keelson([...others, "-n", cluster.namespace]);
  assert.equal(strays.stdout, "deployment.apps/stray\n");
});
