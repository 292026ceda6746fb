import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { toApiError } from "../../lib/cluster/refusal.ts";
import { buildCronJob, CancelledError, InputError } from "../../mod.ts";
import { runDeno, runKeelson } from "../support/process.ts";
import { NPM_ENV } from "../support/registry.ts";
import { tempFolder } from "../support/temp.ts";

/** With an image and no script, nothing is bundled. */
const build = (options) =>
  buildCronJob({ name: "tidy", schedule: "@daily", image: "example.com/tidy:1", ...options });
const ofKind = (objects, kind) => objects.find((object) => object.kind === kind);
const filesOf = (objects) =>
  Object.fromEntries(
    Object.entries(ofKind(objects, "Secret").data)
      .map(([name, value]) => [name, Buffer.from(value, "base64").toString()]),
  );
const podOf = (objects) => ofKind(objects, "CronJob").spec.jobTemplate.spec.template.spec;
const spell = ({ rules }) => rules.map((rule) => Object.values(rule).join(" "));

Deno.test("buildCronJob grants each kind its own verbs, under any of its names", async () => {
  const allow = [
    "get,list:po,Deployment, deploy.apps/scale",
    "delete,get:pods",
    "create:pods/exec,pods/eviction",
    "get:certificates.cert-manager.io/status,ingresses,*.batch,vmi",
    "watch:*",
    "get:cronjobs.v1.batch,hpa.v2beta2.autoscaling,stages.v2.example.com",
  ];
  assert.deepEqual(spell(ofKind(await build({ allow }), "Role")), [
    " pods get,list,delete",
    "apps deployments get,list",
    "apps deployments/scale get,list",
    " pods/exec create,get",
    " pods/eviction create",
    "cert-manager.io certificates/status get",
    "networking.k8s.io ingresses get",
    "batch * get",
    "kubevirt.io virtualmachineinstances get",
    "* * watch",
    "batch cronjobs get",
    "autoscaling horizontalpodautoscalers get",
    "v2.example.com stages get",
  ]);
});

Deno.test("buildCronJob makes a ClusterRole for cluster-scoped kinds alone", async () => {
  assert.equal(ofKind(await build({ allow: "get:pods" }), "ClusterRole"), undefined);
  const objects = await build({ namespace: "shop", allow: "list:nodes,pods" });
  assert.deepEqual(spell(ofKind(objects, "Role")), [" pods list"]);
  assert.deepEqual(spell(ofKind(objects, "ClusterRole")), [" nodes list"]);
  const { metadata, subjects } = ofKind(objects, "ClusterRoleBinding");
  assert.deepEqual(metadata, { name: "shop:tidy" });
  assert.deepEqual(subjects, [{ kind: "ServiceAccount", name: "tidy", namespace: "shop" }]);
});

Deno.test("buildCronJob grants cluster-wide what is cluster-scoped but not stored", async () => {
  const allow = [
    "list:nodes.metrics.k8s.io,pods.metrics.k8s.io",
    "create:tokenreviews.authentication.k8s.io,subjectaccessreviews",
    "get:nodes/metrics,nodes/stats,*.scheduling.k8s.io",
    "approve:signers.certificates.k8s.io",
    "impersonate:users,userextras/scopes",
  ];
  const objects = await build({ namespace: "shop", allow });
  assert.deepEqual(spell(ofKind(objects, "Role")), ["metrics.k8s.io pods list"]);
  assert.deepEqual(spell(ofKind(objects, "ClusterRole")), [
    "metrics.k8s.io nodes list",
    "authentication.k8s.io tokenreviews create",
    "authorization.k8s.io subjectaccessreviews create",
    " nodes/metrics get",
    " nodes/stats get",
    "scheduling.k8s.io * get",
    "certificates.k8s.io signers approve",
    " users impersonate",
    "authentication.k8s.io userextras/scopes impersonate",
  ]);
});

Deno.test("build cronjob runs the pod as the user asked for, or names none for the cluster to choose", async () => {
  const ids = async (...flags) => {
    const args = "build cronjob a --schedule @daily --image a -o json".split(" ");
    const { stdout } = await runKeelson([...args, ...flags], { check: true });
    const { runAsNonRoot, runAsUser, runAsGroup, fsGroup } =
      podOf(JSON.parse(stdout).items).securityContext;
    assert(runAsNonRoot);
    return [runAsUser, runAsGroup, fsGroup];
  };
  assert.deepEqual(await ids("--run-as", "999", "--claim", "a:/a"), [999, 999, 999]);
  assert.deepEqual(await ids("--run-as", "cluster", "--claim", "a:/a"), Array(3).fill(undefined));
  // The group of a claim that is only read must not change.
  assert.deepEqual(await ids("--claim", "a:/a:ro"), [1993, 1993, undefined]);
});

Deno.test("buildCronJob's default resources give way to those asked for", async () => {
  const of = async (resources) => podOf(await build({ resources })).containers[0].resources;
  assert.deepEqual(await of({ requests: { memory: "1Gi" } }), {
    requests: { cpu: "100m", memory: "1Gi" },
    limits: { memory: "1Gi" },
  });
  assert.deepEqual(await of({ limits: { cpu: "50m", memory: "2Gi" } }), {
    requests: { cpu: "50m", memory: "128Mi" },
    limits: { cpu: "50m", memory: "2Gi" },
  });
});

Deno.test("buildCronJob leaves an image with no script its own command", async () => {
  const objects = await build({ deadline: "90.5s", secrets: ["a", "b"] });
  assert.deepEqual(objects.filter(({ kind }) => /Secret|ConfigMap/.test(kind)), []);
  const { activeDeadlineSeconds, containers: [{ command, envFrom }] } = podOf(objects);
  assert.deepEqual([activeDeadlineSeconds, command, envFrom.length], [91, undefined, 2]);
});

Deno.test("buildCronJob names every mistake", async () => {
  const cases = [
    [{ allow: "pods" }, /expected VERBS:KINDS/],
    [{ allow: "get:" }, /expected VERBS:KINDS/],
    [{ allow: "pods:get" }, /"pods" is not a verb/],
    [{ allow: "read:pods" }, /"read" is not a verb/],
    [{ allow: "get:deploymnts" }, /did you mean "deployments"/],
    [{ allow: "get:pods.apps" }, /no built-in kind/],
    [{ allow: "get:certificates" }, /PLURAL.GROUP/],
    [{ allow: "get:Certificate.cert-manager.io" }, /PLURAL.GROUP/],
    [{ allow: "get:pods/logs" }, /did you mean "log"/],
    [{ allow: "get:secret/db" }, /cannot name one object/],
    [{ allow: "get:ns" }, /namespaces with no namespace/],
    [{ name: "a".repeat(53) }, /up to 52/],
    [{ schedule: "TZ=UTC 0 0 * * *" }, /time zone has its own option/],
    [{ schedule: undefined }, /needs the field schedule/],
    [{ timeZone: "europe/paris" }, /such as Europe\/Paris/],
    [{ timeZone: "PST" }, /such as Europe\/Paris/],
    [{ deadline: 30 }, /1s or more/],
    [{ deadline: Infinity }, /1s or more/],
    [{ secrets: ["A_B"] }, /secrets\[0\]/],
    [{ claims: "dumps" }, /CLAIM:\/PATH/],
    [{ claims: "dumps:dumps" }, /CLAIM:\/PATH/],
    [{ claims: "dumps:/tmp/" }, /path is taken/],
    [{ claims: ["a:/x", "b:/x"] }, /Cannot mount b at \/x/],
    [{ env: { "A B": "c" } }, /a name such as DB_HOST/],
    [{ env: { A: undefined } }, /env.A/],
    [{ resources: { limits: { mem: "1Gi" } } }, /mem/],
    [{ resources: { limits: { memory: "1GB" } } }, /a quantity/],
    [{ resources: { requests: { cpu: "2" }, limits: { cpu: "1" } } }, /its limit is 1/],
    [{ runAs: 0 }, /runAs/],
    [{ image: undefined }, /Give the script/],
    [{ script: "https://example.com/a.ts" }, /must be a local file/],
    [{ script: "missing.ts" }, /missing.ts: Cannot read it: no such file/],
    [{ script: "tests" }, /it is a folder/],
    [{ name: "A", schedule: "daily", allow: [1, "get"] }, /Found 4 problems/],
  ];
  for (const [options, message] of cases) {
    await assert.rejects(build(options), { name: "InputError", message });
  }
  await assert.rejects(buildCronJob(null), InputError);
});

Deno.test("build cronjob bundles a script as saved on Windows, with its imports and files", async () => {
  using folder = tempFolder({
    "my jobs/deno.json": JSON.stringify({ imports: { word: "./word.ts" } }),
    "my jobs/word.ts": "export const word: string = `é\u2028\u001b\u007f\u0085$(HOME)\r\n`;",
    "my jobs/-main.ts": '\ufeff#!/usr/bin/env deno\r\nimport { word } from "word";\r\n' +
      "if (import.meta.main) console.log(JSON.stringify(word));\r\n",
    "a.txt": "a",
  });
  const args = "build cronjob a --schedule @daily --from-file a.txt -o json --script".split(" ");
  const built = await runKeelson([...args, "my jobs/-main.ts"], {
    cwd: folder.path,
    env: NPM_ENV,
    check: true,
  });
  const data = filesOf(JSON.parse(built.stdout).items);
  assert.deepEqual(Object.keys(data), ["a.txt", "main.js"]);
  const { stdout } = await runDeno(["run", folder.write("out.js", data["main.js"])]);
  assert.equal(JSON.parse(stdout), "é\u2028\u001b\u007f\u0085$(HOME)\n");
});

Deno.test("buildCronJob refuses a script that is broken or too large, and obeys its signal", async () => {
  using folder = tempFolder({
    "broken.ts": "\nconst = 1;",
    "misspelt.ts": 'import { conect } from "@keelson/keelson"; conect();',
    "lost.ts": 'import "./gone.ts";',
    "large.ts": `console.log("${randomBytes(2 ** 20).toString("hex")}")`,
  });
  const cases = {
    "broken.ts": /^Cannot bundle .*broken.ts:[^]*broken.ts:2:7/,
    "misspelt.ts": /No matching export .* "conect"/,
    "lost.ts": /gone.ts/,
    "large.ts": /large.ts: Its bundle is larger than the 1 MiB .* image of your own/,
  };
  for (const [name, message] of Object.entries(cases)) {
    await assert.rejects(build({ script: folder.join(name) }), { name: "InputError", message });
  }
  const stopped = build({ script: folder.join("lost.ts"), signal: AbortSignal.abort() });
  await assert.rejects(stopped, CancelledError);
});

Deno.test("a service account's 403 names the missing rule, and where it belongs", () => {
  const advice = (user, place) => {
    const denial = `User "${user}" cannot get resource "deployments/scale" in API group "apps"`;
    const message = `deployments.apps "a" is forbidden: ${denial} ${place}`;
    return toApiError(403, { kind: "Status", message }).message.split("; ")[1];
  };
  const [account, rule] = ["system:serviceaccount:shop:tidy", "get:deployments.apps/scale"];
  assert.deepEqual([
    advice(account, 'in the namespace "shop"'),
    advice(account, 'in the namespace "bank"'),
    advice(account, "at the cluster scope"),
    advice("ann", "at the cluster scope"),
  ], [
    `its Role lacks a rule (build cronjob --allow ${rule})`,
    `it needs the rule ${rule} in a Role there`,
    `it needs the rule ${rule} in a ClusterRole`,
    undefined,
  ]);
});

Deno.test("buildCronJob leaves client-node out, however the published package names it", async () => {
  const client = "@kubernetes/client-node@2.0.2/dist/config.js";
  using folder = tempFolder({
    "a.ts": `export const loads = [() => import("npm:${client}"), () => import("npm:/${client}")];`,
  });
  const data = filesOf(await build({ script: folder.join("a.ts") }));
  assert(data["main.js"].length < 1000);
});

Deno.test("buildCronJob finds Keelson for a script that has no deno.json", async () => {
  using folder = tempFolder({
    "a.ts": 'import { toYaml } from "@keelson/keelson"; console.log(toYaml({ a: 1 }));',
  });
  const data = filesOf(await build({ script: folder.join("a.ts") }));
  const { stdout } = await runDeno(["run", folder.write("out.js", data["main.js"])]);
  assert.equal(stdout.trim(), "a: 1");
});

Deno.test("buildCronJob bundles CommonJS that requires a node: module", async () => {
  using folder = tempFolder({
    "a.ts": 'import { createRequire } from "node:module";\n' +
      "const require = createRequire(import.meta.url);\n" +
      'console.log((await import("./b.cjs")).default, require("node:path").sep);',
    "b.cjs": 'module.exports = require("node:path").extname("a.b");',
  });
  const data = filesOf(await build({ script: folder.join("a.ts") }));
  const { stdout, stderr } = await runDeno(["run", folder.write("out.js", data["main.js"])]);
  assert.equal(stdout, ".b /\n", stderr);
});

Deno.test("buildCronJob fits a script that uses GKE and a cluster, by leaving out unused calls", async () => {
  const calls = "apply, applyNodePool, connect, connectGke, loadManifests";
  using folder = tempFolder({
    "a.ts": `import { ${calls} } from "@keelson/keelson"; console.log(${calls});`,
  });
  const data = filesOf(await build({ script: folder.join("a.ts") }));
  assert(data["main.js"].includes('"applyNodePool"') && !data["main.js"].includes('"portForward"'));
});

Deno.test("buildCronJob compresses a script that would not fit, which still finds its files", async () => {
  using folder = tempFolder({
    "a.ts": `import { apply, loadManifests, release, validateManifests } from "@keelson/keelson";
      const objects = await loadManifests(new URL("./cm.yaml", import.meta.url));
      const { checked } = validateManifests(objects, { allowMissingSchemas: true });
      console.log(import.meta.main, objects[0].kind, checked, apply.name, release.name);`,
  });
  const { "main.js": main } = filesOf(await build({ script: folder.join("a.ts") }));
  assert.match(main, /^import \{ gunzipSync/);
  using pod = tempFolder({
    "main.js": main,
    "cm.yaml": "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }",
  });
  const { stdout } = await runDeno([
    "run",
    "--no-config",
    "--allow-read",
    "--allow-env",
    pod.join("main.js"),
  ], { check: true });
  assert.equal(stdout, "true ConfigMap 0 apply release\n");
});
