import assert from "node:assert/strict";
import { apply, connect, get, list, remove, watch } from "../../mod.ts";
import { configMap, deployment, secret } from "../support/objects.ts";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox();

async function inNamespace() {
  const cluster = await sandbox.namespace();
  const keelson = (line, objects = [], options = {}) =>
    sandbox.keelson(["-n", cluster.namespace, ...line.split(" ")], {
      stdin: objects.map((object) => JSON.stringify(object)).join("\n"),
      ...options,
    });
  return { cluster, keelson, at: `${cluster.namespace}/` };
}

Deno.test("apply, diff and delete print results to stdout and say what happened by exit code", async () => {
  const { cluster, keelson, at } = await inNamespace();
  const first = [deployment("web"), secret("db", { password: "first-value" })];
  const applied = await keelson("apply -f - --wait", first);
  assert.deepEqual([applied.code, applied.stdout], [
    0,
    `created    Deployment ${at}web\ncreated    Secret ${at}db\n`,
  ]);
  assert.equal((await get(cluster, "deploy/web")).status.availableReplicas, 1);
  assert.deepEqual(await keelson("apply -f - --quiet", first), { code: 0, stdout: "", stderr: "" });
  assert.deepEqual(await keelson("diff -f - -q", first), { code: 0, stdout: "", stderr: "" });

  const second = [
    deployment("web", { image: "app:2" }),
    secret("db", { password: "second-value" }),
  ];
  const diff = await keelson("diff -f -", second);
  assert.equal(diff.code, 1);
  assert.match(diff.stdout, /^-.* image: app:1\n\+.* image: app:2$/m);
  assert.match(diff.stdout, /^\+ {2}password: "\*\*\* \(after\)"$/m);

  const { changed, results } = JSON.parse((await keelson("apply -f - -o json", second)).stdout);
  assert.deepEqual([changed, results.map(({ action }) => action)], [true, ["updated", "updated"]]);
  assert.equal(
    (await keelson("delete -f - -o name", second)).stdout,
    "deployment.apps/web\nsecret/db\n",
  );
  assert.deepEqual(await list(cluster, "deploy"), []);
});

Deno.test("get, patch and wait work on kubectl's names", async () => {
  const { cluster, keelson } = await inNamespace();
  await apply(cluster, [deployment("web"), deployment("stuck", { simulate: "pending" })]);
  assert.match((await keelson('patch deploy web -p {"spec":{"replicas":2}}')).stdout, /^updated/);
  assert.equal((await keelson("wait deploy/web --for jsonpath={.status.readyReplicas}=2")).code, 0);
  assert.match(
    (await keelson("get deploy")).stdout,
    /deployment.apps\/stuck +progressing.*\n.*deployment.apps\/web +ready/,
  );
  assert.equal(JSON.parse((await keelson("get deploy/web -o json")).stdout).spec.replicas, 2);
  assert.equal((await keelson("get deploy/absent")).code, 3);
  const late = await keelson("wait deploy/stuck --timeout 0");
  assert.equal(late.code, 4);
  assert.match(late.stderr, /0 of 1 available/);
  assert.equal(
    (await keelson("apply -f - --wait --timeout 3s", [
      deployment("stuck", { simulate: "pending" }),
    ])).code,
    4,
  );
});

Deno.test("broken files and unsound objects are reported together, before any write", async () => {
  const { cluster, keelson } = await inNamespace();
  using folder = tempFolder({
    "a.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: good\n---\napiVersion: v1\nkind: Nope\nmetadata: {name: x}\n",
    "b.yaml": "kind: ConfigMap\n  bad: [\n",
    "c.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: far, namespace: other}\n",
  });
  const { code, stderr } = await keelson("apply -f .", [], { cwd: folder.path });
  assert.equal(code, 2);
  assert.match(stderr, /a.yaml:6: .*"Nope".*\n.*b.yaml:2: .*\n.*c.yaml:1: .*contradicts/);
  assert.equal(await get(cluster, "cm/good"), undefined);
});

Deno.test("a failed apply still prints its report", async () => {
  const { keelson } = await inNamespace();
  const { code, stdout } = await keelson("apply -f - -o json", [configMap("bad", { "a b": "" })]);
  assert.equal(code, 3);
  assert.match(JSON.parse(stdout).results[0].error.message, /valid config key/);
});

Deno.test("a forbidden or unreachable cluster gives one message", async () => {
  const { cluster, keelson } = await inNamespace();
  const objects = Array.from({ length: 10 }, (_, i) => configMap(`c-${i}`));
  const { kubeconfig } = await sandbox.account(cluster.namespace, []);
  const forbidden = await keelson("apply -f - -q", objects, { env: { KUBECONFIG: kubeconfig } });
  assert.equal(forbidden.code, 3);
  assert.match(forbidden.stderr, /^Error: .* and 9 more: .*cannot get resource "configmaps".*\n$/);

  const proxy = await startProxy(sandbox);
  using folder = tempFolder({ config: await Deno.readTextFile(proxy.kubeconfig) });
  await proxy[Symbol.asyncDispose]();
  const unreachable = await keelson("apply -f -", objects, {
    env: { KUBECONFIG: folder.join("config") },
  });
  assert.equal(unreachable.code, 3);
  assert.match(
    unreachable.stderr,
    /^Error: Cannot reach the cluster at https:\/\/127.0.0.1:\d+: .*\n$/,
  );
});

Deno.test("text from the cluster cannot drive the terminal", async () => {
  const { cluster, keelson } = await inNamespace();
  const name = "a\x1b[2J\x9bb";
  await apply(cluster, {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name },
  });
  for (const output of ["", " -o name", " -o yaml", " -o json"]) {
    const { stdout } = await keelson(`get roles${output}`);
    assert(stdout.includes("[2J") && !stdout.includes("\x1b") && !stdout.includes("\x9b"), stdout);
    if (output.endsWith("json")) assert.equal(JSON.parse(stdout).items[0].metadata.name, name);
  }
});

Deno.test("a line feed in a name or in a webhook's message forges no line", async () => {
  const { cluster, keelson } = await inNamespace();
  const forgery = "\ncreated    Secret forged\n  Secret forged\u2028Secret forged";
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role" };
  const objects = [{ ...role, metadata: { name: `a${forgery}` } }];
  await using proxy = await startProxy(sandbox, {
    intercept: ({ method }) =>
      method === "GET" ? "pass" : {
        status: 400,
        body: { apiVersion: "v1", kind: "Status", code: 400, message: `denied${forgery}` },
      },
  });
  const check = async (line, input = objects, options = {}) => {
    const { stdout, stderr } = await keelson(line, input, options);
    assert.match(stdout + stderr, /\\ncreated {4}Secret forged/, line);
    assert.doesNotMatch(stdout + stderr, /^\s*(created {4})?Secret forged/m, line);
  };
  await check("diff -f -");
  await check("apply -f -");
  await Promise.all([
    check("get roles"),
    check("get roles -o name"),
    check("wait roles --for deleted --timeout 0"),
    check("apply -f -", [configMap("a")], { env: { KUBECONFIG: proxy.kubeconfig } }),
  ]);

  using refused = await connect({ kubeconfig: proxy.kubeconfig, namespace: cluster.namespace });
  await assert.rejects(remove(refused, objects), ({ message }) => {
    assert.match(message, /^Role \S+\/a\\ncreated.*denied\\ncreated.*$/);
    return true;
  });
});

Deno.test("--quiet prints the warnings of objects that did not change", async () => {
  const { cluster, keelson, at } = await inNamespace();
  const leaving = configMap("leaving", { key: "value" }, { finalizers: ["example.com/hold"] });
  await apply(cluster, leaving);
  await remove(cluster, leaving, { wait: false });
  const { code, stdout, stderr } = await keelson("delete -f - --wait=false --quiet", [leaving]);
  assert.deepEqual([code, stdout], [0, ""]);
  assert.match(stderr, new RegExp(`^Warning: ConfigMap ${at}leaving: .*being deleted.*\n$`));
});

Deno.test("--quiet names a claim that pruning spares", async () => {
  const { cluster, keelson } = await inNamespace();
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "db" }, spec };
  await apply(cluster, [claim, configMap("a")], { prune: "shop" });
  const { code, stdout, stderr } = await keelson("apply -f - -q --prune shop", [configMap("a")]);
  assert.deepEqual([code, stdout], [0, ""]);
  assert.match(stderr, /^Warning: PersistentVolumeClaim \S+\/db: Not pruned.*\n$/);
});

Deno.test("diff -o name lists only what would change", async () => {
  const { cluster, keelson } = await inNamespace();
  await apply(cluster, configMap("same"));
  const { code, stdout } = await keelson("diff -f - -o name", [
    configMap("same"),
    configMap("new"),
  ]);
  assert.deepEqual([code, stdout], [1, "configmap/new\n"]);
});

Deno.test("sandbox prints a kubeconfig that works, and removes it on Ctrl-C", async () => {
  using home = tempFolder();
  const child = new Deno.Command(Deno.execPath(), {
    args: [...scriptArgs(`${ROOT}/cli/main.ts`), "sandbox", "--controllers=false"],
    clearEnv: true,
    env: bareEnv(home.path),
    stdout: "piped",
    stderr: "null",
  }).spawn();
  let kubeconfig;
  try {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      kubeconfig = /KUBECONFIG='(.*)'/.exec(text)[1];
      break;
    }
    using cluster = await connect({ kubeconfig });
    assert(await get(cluster, "ns/default"));
  } finally {
    child.kill("SIGINT");
  }
  assert.equal((await child.status).code, 0);
  await assert.rejects(Deno.stat(kubeconfig), Deno.errors.NotFound);
});

Deno.test("delete skips a pod's grace period only with --force, as kubectl does", async () => {
  const { cluster, keelson } = await inNamespace();
  const kubectl = (line) => sandbox.kubectl(["-n", cluster.namespace, ...line.split(" ")]);
  const spec = { nodeName: "node-1", containers: [{ name: "main", image: "app" }] };
  const gracePeriodOf = async (tool, flags) => {
    await apply(cluster, { apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec });
    for await (const { type, object } of watch(cluster, "pod/web", { timeout: "1m" })) {
      if (type === "added") await tool(`delete pod/web ${flags}`);
      else if (object.metadata.deletionTimestamp) return object.metadata.deletionGracePeriodSeconds;
    }
  };
  for (const tool of [keelson, kubectl]) {
    assert.equal(await gracePeriodOf(tool, "--grace-period 0"), 1);
    assert.equal(await gracePeriodOf(tool, "--force"), 0);
  }
});

Deno.test("patch asks how to merge a list, since kubectl's default differs", async () => {
  const { cluster, keelson } = await inNamespace();
  const web = deployment("web");
  const [container] = web.spec.template.spec.containers;
  container.env = [{ name: "MODE", value: "fast" }];
  await apply(cluster, web);
  const containers = [{ name: container.name, image: "web:2" }];
  const line = `patch deploy/web -p ${
    JSON.stringify({ spec: { template: { spec: { containers } } } })
  }`;
  const live = async () => (await get(cluster, "deploy/web")).spec.template.spec.containers[0];

  const refused = await keelson(line);
  assert.deepEqual([refused.code, (await live()).image], [2, container.image]);
  assert.match(refused.stderr, /--type strategic/);
  await keelson(`${line} --type strategic`, [], { check: true });
  assert.deepEqual([(await live()).image, (await live()).env], ["web:2", container.env]);
  await keelson(`${line} --type merge`, [], { check: true });
  assert.equal((await live()).env, undefined);
});
