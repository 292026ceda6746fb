// Run by egress_test.ts in a network namespace where every address is local, so that the listeners
// here stand for the whole network. Prints what each attempt met, and what the listeners heard.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { networkInterfaces } from "node:os";
import { connect, type Fields } from "../../mod.ts";
import { startSandbox } from "../../lib/sandbox/mod.ts";
import { eventually } from "../support/eventually.ts";
import { crd } from "../support/objects.ts";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Not in a network namespace of its own");

const PORT = 8443;
const FAR = "192.0.2.7";
const heard = new Set<string>();
(async () => {
  for await (const socket of Deno.listen({ hostname: "0.0.0.0", port: PORT })) {
    heard.add(socket.localAddr.hostname);
    socket.close();
  }
})();
createSocket("udp4").on("message", () => heard.add("DNS")).bind(53);
// Shows that the listener would hear a connection to another machine.
(await Deno.connect({ hostname: "192.0.2.1", port: PORT })).close();

const extenders = [{ urlPrefix: `http://${FAR}:${PORT}`, filterVerb: "filter" }];
const sandbox = await startSandbox({ schedulerConfig: { extenders } });
const cluster = await connect({ kubeconfig: sandbox.kubeconfig });
const CORE = "/api/v1/namespaces/default";
const read = async (path: string) =>
  (await cluster.request(path, { retry: "never", timeout: "20s" })).body;
const create = (path: string, body: Fields) =>
  cluster.request(path, { method: "POST", body, retry: "never" });
const met: Record<string, string> = {};
/** Repeats until the server has taken up the configuration and tried to connect. */
async function record(what: string, attempt: () => Promise<unknown>) {
  met[what] = await eventually(async () => {
    const outcome = String(await attempt().catch((error) => error.message));
    assert.match(outcome, /dial|EOF|reset|deadline|lookup/, `${what}: ${outcome}`);
    return outcome;
  });
}

const ports = [{ port: PORT }];
const containers = [{ name: "main", image: "app:1" }];
await create(`${CORE}/services`, {
  metadata: { name: "ip" },
  spec: { ports, selector: { a: "b" } },
});
await create(`${CORE}/services`, {
  metadata: { name: "alias" },
  spec: { type: "ExternalName", externalName: "far.test" },
});
const service = (name: string) => ({ name, namespace: "default", port: PORT });

for (const [name, type, address] of [["ip", "InternalIP", FAR], ["name", "Hostname", "far.test"]]) {
  await create("/api/v1/nodes", {
    metadata: { name },
    status: {
      addresses: [{ type, address }],
      daemonEndpoints: { kubeletEndpoint: { Port: PORT } },
    },
  });
}
await create(`${CORE}/pods`, {
  metadata: { name: "placed", labels: { a: "b" } },
  spec: { nodeName: "ip", containers },
});
await record("kubelet", () => read(`${CORE}/pods/placed/log`));
await record("node proxy", () => read("/api/v1/nodes/ip/proxy/"));
await assert.rejects(read("/api/v1/nodes/name/proxy/"));
await record("pod proxy", () => read(`${CORE}/pods/placed:${PORT}/proxy/`));
await record("Service proxy", () => read(`${CORE}/services/ip:${PORT}/proxy/`));

await create(`${CORE}/pods`, { metadata: { name: "unplaced" }, spec: { containers } });
await record(
  "extender",
  async () => (await read(`${CORE}/pods/unplaced`)).status.conditions[0].message,
);

const clients = {
  "service": { service: service("ip") },
  "alias": { service: service("alias") },
  "address": { url: `https://${FAR}:${PORT}` },
  "host": { url: `https://far.test:${PORT}` },
  "loopback": { url: `https://127.0.0.1:${PORT}` },
};
for (const [name, clientConfig] of Object.entries(clients)) {
  await create("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", {
    metadata: { name },
    webhooks: [{
      name: `${name}.example.com`,
      clientConfig,
      objectSelector: { matchLabels: { hook: name } },
      rules: [{
        apiGroups: [""],
        apiVersions: ["v1"],
        operations: ["*"],
        resources: ["configmaps"],
      }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    }],
  });
  const metadata = { generateName: "probe-", labels: { hook: name } };
  await record(`webhook ${name}`, () => create(`${CORE}/configmaps`, { metadata }));
}

for (const name of ["service", "address"] as const) {
  const definition: Fields = crd("Widget", `${name}.example.com`);
  const { spec } = definition;
  spec.versions.push({ ...spec.versions[0], name: "v2", storage: false });
  spec.conversion = {
    strategy: "Webhook",
    webhook: { clientConfig: clients[name], conversionReviewVersions: ["v1"] },
  };
  await create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition);
  const apiVersion = `${spec.group}/v2`;
  const widget = { apiVersion, kind: "Widget", metadata: { name } };
  const widgets = `/apis/${apiVersion}/namespaces/default/widgets`;
  await record(`conversion ${name}`, () => create(widgets, widget));
}

for (const name of ["ip", "alias"]) {
  const group = `${name}.example.org`;
  const path = "/apis/apiregistration.k8s.io/v1/apiservices";
  const spec = { group, version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
  await create(path, {
    metadata: { name: `v1.${group}` },
    spec: { ...spec, service: service(name) },
  });
  await record(
    `APIService ${name}`,
    async () => (await read(`${path}/v1.${group}`)).status.conditions[0].message,
  );
}

await sandbox.stop();
console.log(JSON.stringify({ met, heard: [...heard].sort() }));
Deno.exit();
