import assert from "node:assert/strict";
import { apply, connect, formatDiff, get, patch, remove, waitFor } from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { configMap, secret } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ controllers: false });

// Fifteen bytes, so that its base64 is the same whatever follows it.
const MARKER = "MARKER9f3a7c1e5";
const NUMBER = 739_184_625_037;
const SPELLINGS = [MARKER, btoa(MARKER), String(NUMBER)];
const marked = (name, suffix = "") => secret(name, { password: MARKER + suffix });

function assertClean(text) {
  for (const spelling of SPELLINGS) assert(!text.includes(spelling), text);
}

/** Runs a call, and searches all that it hands back: events, result or error, and diffs. */
async function observed(call) {
  const events = [];
  const outcome = await call({ onEvent: (event) => events.push(event) }).catch((error) => error);
  const report = outcome?.report ?? outcome;
  const diffs = await Promise.all(
    (report?.results ?? (report?.ref ? [report] : [])).map(formatDiff),
  );
  const all = [outcome, report, events, diffs];
  const limitless = {
    depth: Infinity,
    strAbbreviateSize: Infinity,
    iterableLimit: Infinity,
    showHidden: true,
  };
  assertClean(Deno.inspect(all, limitless) + JSON.stringify(all));
  return outcome;
}

const REFUSED = {
  "an unknown field": { ...marked("s", "2"), typo: true },
  "a bad key": secret("s", { "bad key": MARKER }),
  "a changed type": { ...marked("s"), type: "example.com/other" },
  "bad base64": {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "s" },
    data: { password: `${MARKER}!` },
  },
  "a number": secret("s", { password: NUMBER }),
  "a map": secret("s", { password: { nested: MARKER } }),
  "text for a map": secret("s", MARKER),
  "a wrong type elsewhere": { ...marked("s", "3"), immutable: "maybe" },
  "a broken Docker config": {
    ...secret("docker", { ".dockerconfigjson": MARKER }),
    type: "kubernetes.io/dockerconfigjson",
  },
};

Deno.test("the server's own refusal of a patch does quote the Secret", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, marked("s"));
  const { stderr } = await sandbox.kubectl(["apply", "-n", cluster.namespace, "-f", "-"], {
    stdin: JSON.stringify(REFUSED["an unknown field"]),
  });
  assert(stderr.includes(MARKER), stderr);
});

for (const strategy of ["three-way", "server-side", "patch", "replace"]) {
  Deno.test(`a ${strategy} apply shows no Secret value in any report, event, diff or error`, async () => {
    const cluster = await sandbox.namespace();
    const run = (objects, options) =>
      observed((common) => apply(cluster, objects, { ...common, strategy, ...options }));
    for (const dryRun of [true, false]) {
      assert((await run(marked("s"), { dryRun, wait: true, prune: "set" })).changed);
    }
    assert((await run(marked("s", "changed"))).changed);
    for (const [fault, object] of Object.entries(REFUSED)) {
      assert(await run(object) instanceof Error, fault);
    }
    assert((await run(REFUSED["a changed type"], { recreate: true })).changed);
    assert.equal((await run(configMap("other"), { prune: "set" })).results[1].action, "deleted");
  });
}

Deno.test("patch, remove and a wait's events and errors show no Secret value", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, marked("s"));
  const patches = [
    ["merge", { typo: 1 }],
    ["merge", { data: { other: NUMBER } }],
    ["strategic", { data: [MARKER] }],
    ["json", [{ op: "test", path: "/data/password", value: MARKER }]],
    ["json", [{ op: "copy", from: "/data/password", path: "/metadata/name" }]],
    ["json", [{ op: "add", path: "/data/x", value: NUMBER }]],
  ];
  for (const [type, body] of patches) {
    assert(
      await observed((common) => patch(cluster, "secret/s", body, { ...common, type })) instanceof
        Error,
    );
  }
  assert(
    (await observed((common) =>
      patch(cluster, "secret/s", { stringData: { more: MARKER } }, common)
    )).changed,
  );
  await observed((common) => waitFor(cluster, "secret/s", common).then(() => "only its events"));
  assert(
    await observed((common) =>
      waitFor(cluster, "secret/s", { ...common, for: () => false, timeout: 0 })
    ) instanceof Error,
  );
  assert.equal((await get(cluster, "secret/s")).data.password, btoa(MARKER));
  assert((await observed((common) => remove(cluster, "secret/s", common))).changed);
});

Deno.test("an admission policy that quotes a Secret, old or new, is not passed on", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, marked("s"));
  const apiVersion = "admissionregistration.k8s.io/v1";
  const metadata = { name: "quotes" };
  const resourceRules = [{
    apiGroups: [""],
    apiVersions: ["v1"],
    resources: ["secrets"],
    operations: ["UPDATE", "DELETE"],
  }];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": cluster.namespace } };
  const validations = [{
    expression: "false",
    messageExpression: "'quoting ' + oldObject.data.password",
  }];
  await apply(cluster, [
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicy",
      metadata,
      spec: { matchConstraints: { resourceRules, namespaceSelector }, validations },
    },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: "quotes", validationActions: ["Deny"] },
    },
  ]);
  const edit = (common) =>
    apply(cluster, secret("s", { password: "another" }), { ...common, dryRun: true });
  await eventually(async () => assert.match((await observed(edit)).message, /quoting \*\*\*/));
  assert.match(
    (await observed((common) => remove(cluster, "secret/s", common))).message,
    /quoting \*\*\*/,
  );
});

Deno.test("a token appears in no error, even when the server echoes it", async () => {
  await using proxy = await startProxy(sandbox);
  const config = JSON.parse(await Deno.readTextFile(proxy.kubeconfig));
  config.users[0].user = { token: MARKER };
  using folder = tempFolder({ config: JSON.stringify(config) });
  using cluster = await connect({ kubeconfig: folder.join("config") });
  assertClean(Deno.inspect(cluster, { depth: Infinity }) + JSON.stringify(cluster));
  assert.equal((await observed((common) => apply(cluster, configMap("a"), common))).status, 401);
  proxy.intercept = ({ headers }) => ({ status: 400, body: `Bad header ${headers.authorization}` });
  assert.match(
    (await observed((common) => get(cluster, "cm/a", common))).message,
    /Bad header Bearer \*\*\*/,
  );
});

Deno.test("the command line prints a Secret's value only when asked for the object", async () => {
  const { namespace } = await sandbox.namespace();
  const keelson = (line, stdin = "") =>
    sandbox.keelson([...line.split(" "), "-n", namespace], { stdin });
  const json = JSON.stringify;
  const runs = [
    [1, "diff -f -", json(marked("s"))],
    [0, "apply -f - -o yaml --wait", json(marked("s"))],
    [0, "apply -f - --diff", json(marked("s", "2"))],
    [3, "apply -f - -o json", json(REFUSED["an unknown field"])],
    [2, "apply -f -", `kind: Secret\nstringData:\n  a: "${MARKER}\n b: [`],
    [2, "apply -f -", `kind: Secret\nstringData:\n  a: *${MARKER}\n`],
    [2, "apply -f -", `{"kind": "Secret", "stringData": {"a": "${MARKER}" "b"}}`],
    [0, "wait secret/s"],
    [0, "get secrets"],
    [0, "delete secret/s -o json --dry-run"],
  ];
  for (const [expected, line, stdin] of runs) {
    const { code, stdout, stderr } = await keelson(line, stdin);
    assert.equal(code, expected, stderr);
    assertClean(stdout + stderr);
  }
  assert((await keelson("get secret/s -o yaml")).stdout.includes(btoa(MARKER)));
});
