// What a failed wait and a VM's report may show, against a real API server.
import assert from "node:assert/strict";
import { parseGoal } from "../../lib/wait/parse_goal.ts";
import {
  apply,
  connect,
  formatReport,
  get,
  patch,
  TimeoutError,
  update,
  waitFor,
} from "../../mod.ts";
import { configMap, crd, failureOf, secret } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { change, create, rejection, through } from "./fixtures.ts";

const sandbox = useSandbox({ controllers: false });

async function crashingPod(cluster, secretRef, state = { running: {} }, event = {}) {
  await apply(cluster, { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } });
  const containers = [{ name: "app", image: "app:1", envFrom: [{ secretRef }] }];
  const pod = await create(cluster, { kind: "Pod", metadata: { name: "a" }, spec: { containers } });
  const lastState = { terminated: { exitCode: 1 } };
  const containerStatuses = [{ name: "app", state, lastState }];
  await change(cluster, "pod/a", { status: { phase: "Running", containerStatuses } }, "status");
  const { namespace, uid } = pod.metadata;
  await create(cluster, {
    apiVersion: "v1",
    kind: "Event",
    metadata: { name: "probe" },
    involvedObject: { kind: "Pod", name: "a", namespace, uid },
    type: "Warning",
    reason: "Unhealthy",
    message: "Readiness probe failed: denied hunter/2",
    ...event,
  });
}

async function failureThrough(kubeconfig, namespace) {
  const log = { status: 200, body: "cannot log in with hunter%2F2\n" };
  await using proxied = await through(
    kubeconfig,
    namespace,
    ({ path }) => path.endsWith("/log") ? log : undefined,
  );
  return (await rejection(waitFor(proxied.cluster, "pod/a", { timeout: 0 }), TimeoutError)).message;
}

Deno.test("a pod's log and probe are quoted only if its Secrets can be read", async () => {
  const cluster = await sandbox.namespace();
  const { namespace } = cluster;
  await crashingPod(cluster, { name: "db" });
  const gone = await failureThrough(sandbox.kubeconfig, namespace);
  assert.match(gone, /is not quoted: Secret db is gone/);

  await apply(cluster, secret("db", { password: "hunter/2" }));
  const masked = await failureThrough(sandbox.kubeconfig, namespace);
  assert.match(masked, /probe failed: denied \*\*\*\n[^]*cannot log in with \*\*\*$/);

  const resources = ["pods", "pods/log", "events"];
  const rules = [{ apiGroups: [""], resources, verbs: ["get", "list"] }];
  const { kubeconfig } = await sandbox.account(namespace, rules);
  const denied = await failureThrough(kubeconfig, namespace);
  assert.match(denied, /Readiness probe failed; /);
  assert.match(denied, /is not quoted: Secret db cannot be read \(that needs get on secrets\)/);
  assert.doesNotMatch(gone + masked + denied, /hunter/);
});

Deno.test("what a failed hook printed is masked in its event, and left out of its pod's line", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, secret("db", { password: "hunter/2" }));
  const message = "Exec lifecycle hook failed: denied hunter/2";
  const waiting = { reason: "PostStartHookError", message };
  await crashingPod(cluster, { name: "db" }, { waiting }, {
    reason: "FailedPostStartHook",
    message,
  });
  const text = await failureThrough(sandbox.kubeconfig, cluster.namespace);
  assert.match(text, /is waiting: PostStartHookError, [^]*hook failed: denied \*\*\*/);
  assert.doesNotMatch(text, /hunter/);
});

Deno.test("an optional Secret that is missing does not keep a log from being quoted", async () => {
  const cluster = await sandbox.namespace();
  await crashingPod(cluster, { name: "extra", optional: true });
  assert.match(await failureThrough(sandbox.kubeconfig, cluster.namespace), /cannot log in/);
});

Deno.test("a VM's user data is in no report, event or error, and a mask is never written", async () => {
  const { namespace } = await sandbox.namespace();
  const shown: unknown[] = [];
  const onEvent = (event) => shown.push(event);
  await using cluster = await connect({ kubeconfig: sandbox.kubeconfig, namespace, onEvent });
  const mapOf = (properties) => ({ type: "object", properties });
  const cloudInitNoCloud = mapOf({ userData: { type: "string", pattern: "^#cloud-config" } });
  const volumes = { type: "array", items: mapOf({ name: { type: "string" }, cloudInitNoCloud }) };
  const schema = { openAPIV3Schema: mapOf({ spec: mapOf({ volumes }) }) };
  await apply(cluster, crd("VirtualMachineInstance", "kubevirt.io", { schema }), { wait: true });
  const vm = (userData) => ({
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachineInstance",
    metadata: { name: "a" },
    spec: { volumes: [{ name: "init", cloudInitNoCloud: { userData } }] },
  });

  const created = await apply(cluster, vm("#cloud-config\npassword: hunter2"));
  const updated = await apply(cluster, vm("#cloud-config\npassword: hunter3"));
  const markdown = await formatReport(updated, { format: "markdown" });
  assert.match(markdown, /- +userData: .\*\*\* \(before\).\n +\+ +userData: .\*\*\* \(after\)/m);
  const refused = await failureOf(apply(cluster, vm("password: hunter4")));
  const path = "/spec/volumes/0/cloudInitNoCloud/userData";
  const step = { op: "replace", path, value: "password: hunter5" };
  const goal = await parseGoal("jsonpath={..userData}=x");
  const errors = await Promise.all([
    patch(cluster, vm(""), [step], { type: "json" }),
    waitFor(cluster, vm(""), { timeout: 0, for: goal }),
    waitFor(cluster, vm(""), { for: ({ spec }) => assert.fail(JSON.stringify(spec)) }),
  ].map((work) => rejection(work, Error)));
  shown.push(created, updated, markdown, refused, errors);
  const whole = { depth: Infinity, strAbbreviateSize: Infinity, iterableLimit: Infinity };
  assert.doesNotMatch(Deno.inspect(shown, whole), /hunter/);

  await assert.rejects(apply(cluster, updated.results[0].object), /Cannot write \*\*\*/);
  assert.match((await get(cluster, vm("")))?.spec.volumes[0].cloudInitNoCloud.userData, /hunter3/);
});

Deno.test("an error of update's function is withheld for a Secret, and passed on otherwise", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [secret("db", { password: "hunter2" }), configMap("a")]);
  const parse = ({ data }) => JSON.parse(atob(data.password));
  const error = await failureOf(update(cluster, "secret/db", parse));
  assert.match(error.message, /the function threw an error; the SyntaxError is left out/);
  assert.doesNotMatch(Deno.inspect(error, { depth: Infinity }), /hunter2/);
  const own = new RangeError("mine");
  await assert.rejects(update(cluster, "cm/a", () => Promise.reject(own)), own);
});
