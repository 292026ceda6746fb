// What takes effect only a moment after it is stored. The tests play the slow controller themselves.
import assert from "node:assert/strict";
import { isCounted, lagAfter } from "../../lib/apply/write/lag.ts";
import { clock } from "../../lib/core/clock.ts";
import { sleep } from "../../lib/core/deadline.ts";
import { apply, get, patch, remove, rollback, setImage } from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { eventually } from "../support/eventually.ts";
import { actions, configMap, crd, deployment } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });
const STATUS = { subresource: "status", type: "merge" };
const ADMISSION = "admissionregistration.k8s.io/v1";

const policy = {
  apiVersion: ADMISSION,
  kind: "ValidatingAdmissionPolicy",
  metadata: { name: "anything" },
  spec: {
    matchConstraints: {
      resourceRules: [
        { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] },
      ],
    },
    validations: [{ expression: "true" }],
  },
};

/** The timers that `work` set and that then fired, by their length. */
async function pausesOf(work) {
  const { setTimer } = clock;
  const pauses = [];
  clock.setTimer = (ms, fire) => setTimer(ms, () => (pauses.push(ms), fire()));
  await work().finally(() => clock.setTimer = setTimer);
  return pauses;
}

Deno.test("only what the server enforces from a cache is given time", () => {
  const lag = (apiVersion, kind, before = { spec: {} }) =>
    lagAfter([{ ref: { apiVersion, kind }, diff: { before, after: { spec: {} } } }]);
  assert.equal(lag(ADMISSION, "ValidatingAdmissionPolicyBinding"), 1500);
  assert.equal(lag(ADMISSION, "MutatingWebhookConfiguration"), 250);
  assert.equal(lag("v1", "ResourceQuota"), 250);
  assert.equal(lag("apiextensions.k8s.io/v1", "CustomResourceDefinition"), 250);
  assert.equal(lag("apiextensions.k8s.io/v1", "CustomResourceDefinition", null), 0);
  assert.equal(lag("networking.k8s.io/v1", "NetworkPolicy"), 0);
});

Deno.test("a quota is counted once its status has each limit and its usage", () => {
  const spec = { hard: { pods: "2" } };
  assert(isCounted({ spec, status: { ...spec, used: { pods: "0" } } }));
  assert(isCounted({ spec: {} }));
  for (const status of [undefined, spec, { hard: { pods: "1" }, used: { pods: "0" } }]) {
    assert(!isCounted({ spec, status }));
  }
});

Deno.test("a run that waits pauses after it creates, prunes or removes an admission policy", async () => {
  const cluster = await sandbox.namespace();
  const pauses = async (work) => (await pausesOf(work)).includes(1500);
  const waiting = { wait: true, prune: "rules" };
  assert(await pauses(() => apply(cluster, policy, waiting)));
  assert(!await pauses(() => apply(cluster, policy, waiting)));
  assert(await pauses(() => apply(cluster, configMap("a"), waiting)));
  assert(!await pauses(() => apply(cluster, policy)));
  assert(await pauses(() => remove(cluster, policy, { wait: true })));
});

Deno.test("any apply pauses after it changes a CRD's schema", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, crd("Thing"));
  const changed = crd("Thing", "example.com", { schema: { openAPIV3Schema: { type: "object" } } });
  assert((await pausesOf(() => apply(cluster, changed))).includes(250));
  assert(!(await pausesOf(() => apply(cluster, changed))).includes(250));
});

Deno.test("what needs a raised quota is written once that is counted", async () => {
  const cluster = await sandbox.namespace();
  const quota = (pods) => ({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "limit" },
    spec: { hard: { pods } },
  });
  const count = async (pods) => {
    await eventually(async () =>
      assert.equal((await get(cluster, "quota/limit")).spec.hard.pods, pods)
    );
    await sleep(500);
    await patch(
      cluster,
      "quota/limit",
      { status: { hard: { pods }, used: { pods: "0" } } },
      STATUS,
    );
  };
  await Promise.all([apply(cluster, quota("0")), count("0")]);
  const { spec } = deployment("web").spec.template;
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec };
  // A server that is busy may still read the old limit, so the order of the writes is what counts.
  await using setting = await throughProxy(sandbox);
  let limit;
  setting.proxy.intercept = async ({ method, path }) => {
    if (method !== "POST" || !path.endsWith("/pods")) return "pass";
    limit = (await get(cluster, "quota/limit")).status.hard.pods;
  };
  const { namespace } = cluster;
  const applied = apply(setting.cluster, [quota("1"), pod], { namespace }).catch((error) =>
    error.report
  );
  const [report] = await Promise.all([applied, count("1")]);
  assert.deepEqual([actions(report)[0], limit], ["updated", "1"]);
});

Deno.test("rollback waits until the controller has recorded the changes before it", async () => {
  const cluster = await sandbox.namespace();
  const { results: [{ object: web }] } = await apply(
    cluster,
    deployment("web", { image: "app:1" }),
  );
  const { name: container } = web.spec.template.spec.containers[0];
  const record = async ({ apiVersion, kind, metadata: { name, uid, generation }, spec }) => {
    const metadata = {
      name: `web-${generation}`,
      labels: spec.template.metadata.labels,
      annotations: { "deployment.kubernetes.io/revision": `${generation}` },
      ownerReferences: [{ apiVersion, kind, name, uid }],
    };
    const { selector, template } = spec;
    await apply(cluster, {
      apiVersion,
      kind: "ReplicaSet",
      metadata,
      spec: { selector, template },
    });
    await patch(cluster, "deploy/web", { status: { observedGeneration: generation } }, STATUS);
  };
  await record(web);
  const unseen = [];
  for (const image of ["app:2", "app:3"]) {
    unseen.push((await setImage(cluster, "deploy/web", { [container]: image })).results[0].object);
  }
  const rolledBack = rollback(cluster, "deploy/web");
  await sleep(300);
  for (const version of unseen) await record(version);
  assert.equal(
    (await rolledBack).results[0].object.spec.template.spec.containers[0].image,
    "app:2",
  );
});
