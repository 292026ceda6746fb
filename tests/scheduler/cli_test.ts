import assert from "node:assert/strict";
import { parseDocuments } from "../../lib/manifests/documents.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import {
  convertSchedulerPolicy,
  schedulerPolicy,
  schedulerPriorities,
  schedulerProfile,
} from "../../lib/scheduler/mod.ts";
import { runKeelson } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const RELEASE = { deploymentType: "origin", version: "3.10" };
const RELEASE_FLAGS = "--deployment-type origin --version 3.10";
const POLICY = schedulerPolicy(RELEASE);
const FACTS = "openshift: {master: {}, common: {deployment_type: origin}}\nopenshift_release: ";

const scheduler = (line, options) => runKeelson(["scheduler", ...line.split(" ")], options);
const configMap = (data) => ({ apiVersion: "v1", kind: "ConfigMap", data });

async function printed(line, options) {
  const { stdout } = await scheduler(line, { ...options, check: true });
  return line.includes("-o json") ? JSON.parse(stdout) : parseDocuments(stdout)[0].value;
}

Deno.test("scheduler priorities and policy print a release, named by flags or by facts", async () => {
  assert.deepEqual(
    await printed(`priorities ${RELEASE_FLAGS} --zones=false -o json`),
    schedulerPriorities({ ...RELEASE, zonesEnabled: false }),
  );
  const stdin = `${FACTS}"3.10"`;
  assert.deepEqual(await printed("priorities --facts -", { stdin }), POLICY.priorities);
  assert.deepEqual(
    await printed("policy --facts - --regions=false", { stdin }),
    schedulerPolicy({ ...RELEASE, regionsEnabled: false }),
  );
});

Deno.test("scheduler policy pipes into convert, which keeps its warnings off stdout", async () => {
  const { stdout: stdin } = await scheduler(`policy ${RELEASE_FLAGS}`, { check: true });
  const { stdout, stderr } = await scheduler(
    "convert --drop Region --rename-label zone=area --scheduler-name old --scheduler-kubeconfig old.conf",
    { stdin, check: true },
  );
  const { config, warnings } = convertSchedulerPolicy(POLICY, {
    drop: ["Region"],
    renameLabels: { zone: "area" },
    schedulerName: "old",
    kubeconfig: "old.conf",
  });
  assert.equal(stdout, toYaml(config));
  assert.equal(stderr, warnings.map((warning) => `Warning: ${warning}\n`).join(""));
});

Deno.test("scheduler convert finds the Policy in JSON, in a ConfigMap and among objects", async () => {
  const json = JSON.stringify(POLICY, null, "\t");
  const kept = configMap({ "policy.cfg": json, notes: "none" });
  const files = {
    "windows.JSON": `\uFEFF${json.replaceAll("\n", "\r\n")}`,
    "configmap.yaml": toYaml(kept),
    "other-key.json": JSON.stringify(configMap({ "scheduler.yaml": toYaml(POLICY) })),
    "list.yaml": `kind: Namespace\n---\n${toYaml({ kind: "List", items: [configMap({}), kept] })}`,
  };
  using folder = tempFolder(files);
  for (const name of Object.keys(files)) {
    const config = await printed(`convert --drop Region -f ${name} -o json`, { cwd: folder.path });
    assert.deepEqual(config, convertSchedulerPolicy(POLICY, { drop: ["Region"] }).config, name);
  }
});

Deno.test("scheduler convert prints a profile", async () => {
  assert.deepEqual(await printed("convert --profile NoScoring"), schedulerProfile("NoScoring"));
});

Deno.test("a mistake prints nothing, exits with 2 and names its place", async () => {
  const broken = toYaml(configMap({ "policy.cfg": "kind: Policy\npriorities: [\n" }));
  for (
    const [line, stdin, message] of [
      ["policy --version 3.11", "", /Give either --deployment-type and --version/],
      ["priorities --deployment-type origin --version 2.0", "", /expected 1.1, 1.2/],
      ["policy --facts -", `${FACTS}3.10`, /<stdin>:1: .*openshift_release .* in quotes/],
      ["convert", "", /<stdin>: Expected one Policy, found none/],
      ["convert", "kind: Policy\n---\nkind: Policy", /Expected one Policy, found 2/],
      ["convert", "\n# Old\npriorities: [{name: Nope}]", /2 problems:\n.*<stdin>:3: Priority 1/],
      ["convert", broken, /<stdin>:1: policy.cfg:\d: /],
      ["convert", toYaml(configMap({})), /no text under the key policy.cfg/],
      ["convert --rename-label zone=", "kind: Policy", /^Error: Cannot use renameLabels.zone/],
      ["convert -f a -f b", "", /Give one Policy/],
      ["convert -f a --profile NoScoring", "", /neither -f nor/],
    ]
  ) {
    const { code, stdout, stderr } = await scheduler(line, { stdin });
    assert.deepEqual([code, stdout], [2, ""], stderr);
    assert.match(stderr, message);
  }
});

Deno.test("scheduler convert --skip-unknown warns of a custom name", async () => {
  const stdin = toYaml({ kind: "Policy", priorities: [{ name: "Cheap", weight: 1 }] });
  const { stderr } = await scheduler("convert --skip-unknown", { stdin, check: true });
  assert.match(stderr, /Priority 1 \(Cheap\) is not built in, and is skipped/);
});
