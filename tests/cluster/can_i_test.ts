import assert from "node:assert/strict";
import { canI, connect } from "../../mod.ts";
import { useSandbox } from "../support/sandbox.ts";
import { reply, scriptedServer } from "./scripted_server.ts";

const sandbox = useSandbox({ controllers: false });
const rule = (group, resource, verb, name?) => ({
  apiGroups: [group],
  resources: [resource],
  verbs: [verb],
  resourceNames: name && [name],
});

async function limitedAccount() {
  const { namespace } = await sandbox.namespace();
  const { kubeconfig } = await sandbox.account(namespace, [
    rule("", "pods", "list"),
    rule("", "pods/log", "get"),
    rule("", "nodes", "list"),
    rule("", "namespaces", "get"),
    rule("apps", "deployments", "patch", "web"),
  ]);
  return { namespace, kubeconfig };
}

Deno.test("canI answers as the server would act", async () => {
  const { namespace, kubeconfig } = await limitedAccount();
  using cluster = await connect({ kubeconfig });
  const cases = [
    [true, "list", "po"],
    [true, "list", { kind: "Pod", labelSelector: { app: "web" } }],
    [false, "list", "pods", { allNamespaces: true }],
    [false, "list", "pods", { namespace: "default" }],
    [false, "delete", "pods"],
    [true, "get", "pods/log"],
    [true, "get", "pod/web", { subresource: "log" }],
    [false, "get", { kind: "pod", name: "log" }],
    [true, "patch", "deploy/web"],
    [true, "patch", { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } }],
    [false, "patch", "deploy/api"],
    [false, "patch", "deploy"],
    // A Role grants no cluster-scoped kind, except for its own namespace.
    [false, "list", "nodes"],
    [true, "get", `ns/${namespace}`],
    [false, "get", "ns/default"],
    [false, "*", "*"],
    [false, "impersonate", "users/ann"],
    [true, "get", "/version"],
    [false, "get", "/metrics"],
  ];
  for (const [expected, ...args] of cases) {
    assert.equal(await canI(cluster, ...args), expected, JSON.stringify(args));
    assert.equal(await canI(sandbox.cluster, ...args), true);
  }
  await assert.rejects(canI(cluster, "lsit", "pods"), /verb "lsit": expected a verb of RBAC/);
  await assert.rejects(canI(cluster, "list", "podz"), /did you mean "Pod"/);
  await assert.rejects(canI(cluster, "list", "/metrics"), /expected get, post/);
});

Deno.test("canI asks about a PLURAL.GROUP that discovery does not list, as it is given", async () => {
  const { namespace } = await sandbox.namespace();
  const { kubeconfig } = await sandbox.account(namespace, [
    rule("subresources.kubevirt.io", "virtualmachines/start", "update"),
    rule("certificates.k8s.io", "signers", "approve"),
  ]);
  const warnings = [];
  using cluster = await connect({ kubeconfig, onEvent: ({ message }) => warnings.push(message) });
  const machines = "virtualmachines.subresources.kubevirt.io";
  assert.equal(await canI(cluster, "update", machines, { subresource: "start" }), true);
  assert.equal(await canI(cluster, "update", machines, { subresource: "stop" }), false);
  assert.match(warnings.splice(0)[0], /lists no kind .* sent unchecked/);
  for (const signer of ["", "/kubernetes.io/kube-apiserver-client"]) {
    const target = `signers.certificates.k8s.io${signer}`;
    // Signers are cluster-scoped, so the Role grants nothing.
    assert.equal(await canI(cluster, "approve", target), false);
    assert.equal(await canI(sandbox.cluster, "approve", target), true);
  }
  assert.deepEqual(warnings, []);
});

Deno.test("auth can-i prints and exits as kubectl does", async () => {
  const env = { KUBECONFIG: (await limitedAccount()).kubeconfig };
  for (const line of ["list pods", "list pods -A", "get pods/a --subresource=log", "get cm -q"]) {
    const args = ["auth", "can-i", ...line.split(" ")];
    const [ours, theirs] = await Promise.all([
      sandbox.keelson(args, { env }),
      sandbox.kubectl(args, { env }),
    ]);
    assert.deepEqual([ours.code, ours.stdout], [theirs.code, theirs.stdout], line);
  }
});

Deno.test("canI takes a review with no verdict for an error, not for a no", async () => {
  await using server = await scriptedServer();
  const review = { kind: "SelfSubjectAccessReview", metadata: {} };
  using cluster = await server.connect([reply(201, review)]);
  await assert.rejects(canI(cluster, "get", "/version"), /has no answer in it/);
});
