import assert from "node:assert/strict";
import { join } from "node:path";
import { apply } from "../../lib/apply/apply.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import {
  convertSchedulerPolicy,
  schedulerPolicy,
  schedulerProfile,
} from "../../lib/scheduler/mod.ts";
import { run, runDeno, scriptArgs } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { FULL_POLICY, policyOf, RELEASES } from "./fixtures.ts";

const LABEL_POLICY = policyOf({
  predicates: [
    { name: "Racked", argument: { labelsPresence: { labels: ["rack"], presence: true } } },
    { name: "InService", argument: { labelsPresence: { labels: ["retiring"] } } },
  ],
  priorities: [
    { name: "Fast", weight: 1, argument: { labelPreference: { label: "ssd", presence: true } } },
  ],
});

const sandbox = useSandbox({
  nodes: [
    { name: "unracked", labels: { ssd: "" } },
    { name: "retiring", labels: { "example.com/rack": "1", ssd: "", retiring: "" } },
    { name: "slow", labels: { "example.com/rack": "1" } },
    { name: "best", labels: { "example.com/rack": "1", ssd: "" } },
  ],
  schedulerConfig:
    convertSchedulerPolicy(LABEL_POLICY, { renameLabels: { rack: "example.com/rack" } }).config,
});

/** The scheduler builds every plugin before it writes its configuration and exits. */
async function startWith(yaml) {
  using folder = tempFolder({ "config.yaml": yaml });
  return await run(join(sandbox.running.binaries, "kube-scheduler"), [
    `--config=${folder.join("config.yaml")}`,
    "--secure-port=0",
    `--write-config-to=${folder.join("effective.yaml")}`,
  ]);
}

/** Many releases convert to the same text, which needs only one run. */
async function assertAccepted(configs) {
  for (const yaml of new Set(configs.map((config) => toYaml(config)))) {
    const { code, stderr } = await startWith(yaml);
    assert.equal(code, 0, `${yaml}\n${stderr}`);
  }
}

const convert = (policy) =>
  convertSchedulerPolicy(policy, { kubeconfig: sandbox.kubeconfig, drop: ["Region"] }).config;

Deno.test("kube-scheduler accepts the conversion of every release, zones on and off", async () => {
  const policies = RELEASES.flatMap((release) =>
    [true, false].map((zonesEnabled) => schedulerPolicy({ ...release, zonesEnabled }))
  );
  assert.equal(policies.length, 44);
  await assertAccepted(policies.map(convert));
});

Deno.test("kube-scheduler accepts each profile", async () => {
  const names = ["LowNodeUtilization", "HighNodeUtilization", "NoScoring"];
  await assertAccepted(
    names.map((name) => schedulerProfile(name, { kubeconfig: sandbox.kubeconfig })),
  );
});

Deno.test("kube-scheduler accepts every argument, extenders and empty lists", async () => {
  const even = policyOf({ priorities: [{ name: "EvenPodsSpreadPriority", weight: 1 }] });
  const empty = policyOf({ priorities: [], predicates: [] });
  await assertAccepted([FULL_POLICY, even, empty, policyOf({})].map(convert));
});

Deno.test("the acceptance check fails for a plugin that is gone", async () => {
  const config = convert(policyOf({ priorities: [] }));
  config.profiles[0].plugins.score.enabled.push({ name: "SelectorSpread", weight: 1 });
  const { code, stderr } = await startWith(toYaml(config));
  assert.equal(code, 1);
  assert.match(stderr, /SelectorSpread.* does not exist/);
});

Deno.test("converted label rules, one of them renamed, decide where pods run", async () => {
  const pods = Array.from({ length: 8 }, (_, i) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: `pod-${i}` },
    spec: { containers: [{ name: "web", image: "nginx" }] },
  }));
  const { results } = await apply(await sandbox.namespace(), pods, { wait: true });
  assert.deepEqual(results.map(({ object }) => object.spec.nodeName), pods.map(() => "best"));
});

Deno.test("the example spreads a Service's 12 pods more evenly with zones on", async () => {
  const { stdout } = await runDeno(scriptArgs("examples/zone_spread.ts"), { check: true });
  const [off, on] = ["off", "on"].map((state) => {
    const counts = new RegExp(`^Zones ${state}: (.*)`, "m").exec(stdout)[1].split("/").map(Number);
    assert.equal(counts.reduce((sum, count) => sum + count), 12, stdout);
    return Math.max(...counts) - Math.min(...counts);
  });
  assert(on < off, stdout);
});
