import assert from "node:assert/strict";
import { compileTemplate } from "../../cli/commands/get/jsonpath_template.ts";
import { asDocument } from "../../cli/print_objects.ts";
import { apply, get, list, patch, remove } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, crd, deployment, job, secret, service } from "../support/objects.ts";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox();

async function inNamespace() {
  const cluster = await sandbox.namespace();
  const words = (
    line,
  ) => ["-n", cluster.namespace, ...Array.isArray(line) ? line : line.split(" ")];
  const printed = (tool) => async (line, options?) =>
    (await sandbox[tool](words(line), { check: true, ...options })).stdout;
  const attempt = (line, options?) => sandbox.keelson(words(line), options);
  return { cluster, words, attempt, keelson: printed("keelson"), kubectl: printed("kubectl") };
}

const rowsOf = (table) => table.trimEnd().split("\n").map((line) => line.split(/ {2,}/));

let shop;
/** A namespace that tests only read. */
async function inShop() {
  if (shop) return shop;
  const made = await inNamespace();
  const web = deployment("web", { replicas: 2 });
  web.metadata.labels = { "app.kubernetes.io/name": "web" };
  web.metadata.annotations = { "example.com/note": "a <b> & größe" };
  web.spec.template.spec.initContainers = [{ name: "setup", image: "setup:1" }];
  web.spec.template.spec.containers.push({ name: "proxy", image: "proxy:2", args: ["-v", "1"] });
  const ports = [{ name: "http", port: 80 }, { name: "https", port: 443 }];
  const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "gear" } };
  const columns = [{ name: "Teeth", type: "integer", jsonPath: ".spec.teeth", priority: 1 }];
  const definition = crd("Widget", "example.com", { additionalPrinterColumns: columns });
  definition.spec.names.categories = ["all"];
  await apply(made.cluster, [
    definition,
    web,
    deployment("api"),
    service("web", { type: "NodePort", ports }),
    secret("tls", { "tls.crt": "certificate" }),
    configMap("script", { "run.sh": "a\r\n\x1b[1mb\n" }),
    job("migrate"),
    { ...widget, spec: { teeth: 12, ratio: 0.5, empty: null, nested: [[1, 2], [3]] } },
  ], { wait: true });
  return shop = made;
}

const TEMPLATES = {
  "pods": [
    "{.items[*].metadata.name}",
    "{.items[0].metadata.name}",
    "{.items[].metadata.name}",
    "{.items[-1:].metadata.name}",
    "{.items[1:3].metadata.name}",
    "{.items[0,2].metadata.name}",
    "{.items..metadata.name}",
    "{.items[*].spec.containers[*].image}",
    "{.items[*].spec['initContainers', 'containers'][*].image}",
    "{.items[*]['metadata.name', 'status.phase']}",
    '{.items[?(@.status.phase=="Running")].metadata.name}',
    "{.items[?(@.status.phase != 'Running')].metadata.name}",
    "{.items[?(@.spec.initContainers)].metadata.name}",
    '{.items[?(@.metadata.ownerReferences[0].kind=="Job")].metadata.name}',
    '{range .items[*]}{.metadata.name}{"\\t"}{.status.podIP}{"\\n"}{end}',
    "{range .items[*]}{'\\n'}{.metadata.name}: {range .spec.containers[*]}{.image}, {end}{end}",
    '{range .items[*]}{@.metadata.name}={.status.conditions[?(@.type=="Ready")].status};{end}',
    '{range .items[?(@.metadata.labels.app=="web")]}{.metadata.name} {end}done',
    "{.kind} {.items[*].kind}",
  ],
  "pods -l app=absent": ["{.items}", "{.items[*].metadata.name}", "{range .items[*]}{.kind}{end}"],
  "deploy": ["{.items[?(@.spec.replicas>1)].metadata.name}", "{.items[*].status.absent}"],
  "deploy/web": [
    "{.spec.replicas}",
    "{ .status.readyReplicas }/{$.spec.replicas} ready",
    "{.metadata.labels}",
    "{.metadata.annotations}",
    "{.metadata.labels.app\\.kubernetes\\.io/name}",
    "{.metadata.annotations['example\\.com/note']}",
    '{.spec.template.spec.containers[?(@.name=="proxy")].args}',
    "{.spec.template.spec.containers[1]}",
    "{.spec.selector.matchLabels.*}",
    "{.metadata.managedFields[0].manager}",
    "{.spec.paused}",
  ],
  "svc/web": ['{.spec.ports[?(@.name=="https")].nodePort}', "{.spec.ports[?(@.port==80)].name}"],
  "secret/tls": ["{.data.tls\\.crt}", "{.data}"],
  "cm/script": ["{.data.run\\.sh}"],
  "widget/gear": ["{.spec.ratio} {.spec.empty}", "{.spec.nested[*][0]}", "{.spec}"],
  "nodes": ['{.items[*].status.addresses[?(@.type=="InternalIP")].address}'],
};

Deno.test("JSONPath gives what kubectl prints", async () => {
  const { cluster, keelson, kubectl } = await inShop();
  for (const [target, templates] of Object.entries(TEMPLATES)) {
    const [kind, , labelSelector] = target.split(" ");
    const read = target.includes("/")
      ? await get(cluster, target)
      : await list(cluster, { kind, labelSelector });
    const args = (template) => ["get", ...target.split(" "), `-o=jsonpath=${template}`];
    const expected = await Promise.all(templates.map((template) => kubectl(args(template))));
    for (const [i, template] of templates.entries()) {
      assert.equal(compileTemplate(template)(asDocument(read)), expected[i], template);
    }
    if (/^(pods|cm)/.test(target)) assert.equal(await keelson(args(templates[0])), expected[0]);
  }
});

Deno.test("a bad template is refused before any request, and a missing item is a failure", async () => {
  const { attempt } = await inShop();
  const refused = await attempt("get pods -o jsonpath={.items[ --kubeconfig /absent");
  assert.deepEqual([refused.code, /JSONPath/.test(refused.stderr)], [2, true]);
  const none = await attempt("get pods -l app=absent -o jsonpath={.items[0].metadata.name}");
  assert.deepEqual([none.code, none.stdout], [3, ""]);
});

Deno.test("-o wide shows the columns that kubectl does", async () => {
  const { keelson, kubectl } = await inShop();
  const timeless = (table) => rowsOf(table.replace(/ \d+[sm](\d+s)?\b/g, " AGE"));
  for (const line of ["all", "svc web --no-headers", "deploy -A -l app.kubernetes.io/name=web"]) {
    const [ours, theirs] = await Promise.all(
      [keelson, kubectl].map((tool) => tool(`get ${line} -o wide`)),
    );
    const sorted = (table) => timeless(table).sort();
    assert.deepEqual(sorted(ours), sorted(theirs), line);
  }
});

Deno.test("-o wide takes no other answer for an empty table", async () => {
  const { attempt } = await inShop();
  const body = { apiVersion: "v1", kind: "PodList", metadata: {}, items: [{ metadata: {} }] };
  await using proxy = await startProxy(sandbox, {
    intercept: ({ path }) => path.endsWith("/pods") ? { status: 200, body } : "pass",
  });
  const plain = await attempt("get pods -o wide", { env: { KUBECONFIG: proxy.kubeconfig } });
  assert.deepEqual([plain.code, /no columns for Pod/.test(plain.stderr)], [3, true]);
  const missing = await attempt("get pod/absent -o wide");
  assert.deepEqual([missing.code, /no pod named "absent"/.test(missing.stderr)], [3, true]);
});

Deno.test("finding nothing names the namespace that was searched, if there was one", async () => {
  const { cluster, attempt } = await inShop();
  for (
    const [line, message] of [
      ["get pod absent", `Error: There is no pod named "absent" in namespace ${cluster.namespace}`],
      ["get node absent", 'Error: There is no node named "absent"'],
      ["get ing,sts", `No objects found in namespace ${cluster.namespace}`],
      ["get ing -A", "No objects found"],
    ]
  ) assert.equal((await attempt(line)).stderr, `${message}\n`);
});

Deno.test("get all lists the kinds that kubectl does, and no write takes the word", async () => {
  const { keelson, kubectl, attempt } = await inShop();
  const names = (await kubectl("get all,secret -o name")).trim().split("\n").sort();
  const rows = rowsOf(await keelson("get all,secret --no-headers"));
  assert.deepEqual(rows.map((row) => row[1]).sort(), names);
  assert(names.includes("widget.example.com/gear"));
  const { code, stderr } = await attempt("delete all --all");
  assert.equal(code, 2);
  assert.match(stderr, /category "all" here: name kinds from pods,/);
});

Deno.test("--export leaves out what controllers make, and the copy repeats as unchanged", async () => {
  const stdin = await (await inShop()).keelson("get all,secret --export");
  const { keelson } = await inNamespace();
  const copied = await keelson("apply -f - -o name", { stdin });
  assert.deepEqual(copied.trim().split("\n").sort(), [
    "deployment.apps/api",
    "deployment.apps/web",
    "secret/tls",
    "service/web",
    "widget.example.com/gear",
  ]);
  assert.equal(await keelson("apply -f - -q", { stdin }), "");
});

Deno.test("--export keeps the node port that an author chose, and leaves out a finished Job", async () => {
  const { cluster, keelson } = await inNamespace();
  const exposed = (name, nodePort) => ({
    ...service(name),
    spec: { type: "NodePort", ports: [{ name: "a", port: 80 }, { name: "b", port: 81, nodePort }] },
  });
  await apply(cluster, [exposed("applied", 30011), job("done")], { wait: true });
  const path = `/api/v1/namespaces/${cluster.namespace}/services`;
  await cluster.request(path, { method: "POST", body: exposed("created", 30012) });
  const { items } = JSON.parse(await keelson("get all --export -o json"));
  assert.deepEqual(
    items.map((
      { metadata, spec },
    ) => [metadata.name, spec.clusterIP, spec.ports?.map((one) => one.nodePort)]),
    [["applied", undefined, [undefined, 30011]], ["created", undefined, [undefined, 30012]]],
  );
  assert.match(await keelson("get job/done --export"), /kind: Job/);
});

Deno.test("--export leaves out what describes the source, so a copy can have its own set", async () => {
  const [source, copy] = [await inNamespace(), await inNamespace()];
  await apply(source.cluster, [configMap("settings"), service("web")], { prune: "shop" });
  // No controller of the sandbox publishes this.
  await apply(source.cluster, configMap("kube-root-ca.crt"));
  await source.keelson("wait endpoints/web --for exists");
  const stdin = await source.keelson("get cm,endpoints --export");
  assert.equal(
    await copy.keelson("apply -f - -o name --prune shop", { stdin }),
    "configmap/settings\n",
  );
});

Deno.test("get events shows each message, oldest first, from either API", async () => {
  const { cluster, keelson } = await inNamespace();
  const event = (name, minutes, more) => ({
    apiVersion: "v1",
    kind: "Event",
    metadata: { name },
    involvedObject: { apiVersion: "v1", kind: "Pod", name: "web", namespace: cluster.namespace },
    lastTimestamp: new Date(Date.now() - minutes * 60_000).toISOString(),
    ...more,
  });
  await apply(cluster, [
    event("a", 1, { type: "Warning", reason: "BackOff", message: "Failed\nforged", count: 3 }),
    event("b", 9, { type: "Normal", reason: "Pulled", message: "Got the image" }),
  ]);
  for (const kind of ["events", "events.events.k8s.io"]) {
    assert.deepEqual(rowsOf(await keelson(`get ${kind}`)).map((row) => row.slice(2)), [
      ["TYPE", "REASON", "OBJECT", "MESSAGE"],
      ["Normal", "Pulled", "pod/web", "Got the image"],
      ["Warning", "BackOff", "pod/web", "Failed\\nforged (3 times)"],
    ]);
  }
});

Deno.test("-w prints what exists and then each change, in every form", async () => {
  const { cluster, words, attempt } = await inNamespace();
  await apply(cluster, secret("a", { one: "1" }));
  using home = tempFolder();
  await using running = new AsyncDisposableStack();
  const watchers = ["", " -o wide", " -o jsonpath={.data.two};", " -o yaml"].map((output) => {
    const child = new Deno.Command(Deno.execPath(), {
      args: [...scriptArgs(`${ROOT}/cli/main.ts`), ...words(`get secrets -w${output}`)],
      clearEnv: true,
      env: bareEnv(home.path, { KUBECONFIG: sandbox.kubeconfig }),
      stdout: "piped",
      stderr: "null",
    }).spawn();
    const watcher = { text: "" };
    const read = child.stdout.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => void (watcher.text += text) }));
    running.defer(async () => {
      child.kill("SIGINT");
      await Promise.all([child.status, read]);
    });
    return watcher;
  });
  const shown = (...patterns) =>
    eventually(() => watchers.forEach(({ text }, i) => assert.match(text, patterns[i])));

  await shown(/^NAMESPACE.*\n.*secret\/a +ready.*\n$/, /^NAME.*\na +Opaque +1 /, /^;$/, /^apiV/);
  await patch(cluster, "secret/a", { data: { two: "Mg==" } });
  await shown(/(secret\/a[^]*){2}/, /\na +Opaque +2 /, /^;Mg==;$/, /\n---\n[^]*two: Mg==/);
  await remove(cluster, "secret/a");
  await shown(
    /secret\/a +deleted/,
    /\na +Opaque +2 .*\(deleted\)\n$/,
    /(Mg==;){2}/,
    /(---[^]*){2}/,
  );
  assert.equal(watchers[0].text.match(/NAMESPACE/g).length, 1);
  assert.equal((await attempt("get secrets -w --timeout 100ms")).code, 4);
});

Deno.test("--as and --as-group act as someone else", async () => {
  const { attempt, keelson } = await inShop();
  const refused = await attempt("get secrets --as alice");
  assert.deepEqual([refused.code, /User "alice" cannot list/.test(refused.stderr)], [3, true]);
  assert.equal(
    await keelson("get secrets -o name --as a --as-group system:masters"),
    "secret/tls\n",
  );
  assert.equal((await attempt("get secrets --as-group system:masters")).code, 2);
});
