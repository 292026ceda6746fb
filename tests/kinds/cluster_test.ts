import assert from "node:assert/strict";
import { fetchCatalog } from "../../lib/cluster/catalog.ts";
import * as kinds from "../../lib/kinds/mod.ts";
import * as keelson from "../../mod.ts";
import { eventually } from "../support/eventually.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { assertCompiles, assertTidy, crdOf } from "./support.ts";

const { apply, get, list, remove, waitFor } = keelson;
const { ConfigMap, Deployment, Node, Pod } = kinds;
const sandbox = useSandbox();
const BUILT_IN = Object.entries(kinds).filter(([, value]) => value.kind);

Deno.test("typed kinds are targets of every call", async () => {
  const cluster = await sandbox.namespace();
  const labels = { app: "web" };
  const containers = [{ name: "web", image: "web:1", resources: { limits: { cpu: 0.5 } } }];
  const template = { metadata: { labels }, spec: { containers } };
  await apply(cluster, [
    Deployment({
      metadata: { name: "web" },
      spec: { selector: { matchLabels: labels }, template },
    }),
    ConfigMap({ metadata: { name: "a", labels } }),
    ConfigMap({ metadata: { name: "b" } }),
  ]);
  const web = Deployment.named("web");
  assert.equal((await waitFor(cluster, web)).status.readyReplicas, 1);
  await keelson.scale(cluster, web, 2, { wait: true });
  const pods = await waitFor(cluster, Pod.where({ labelSelector: labels }));
  assert.deepEqual(pods.map(({ spec }) => spec.containers[0].resources.limits.cpu), [
    "500m",
    "500m",
  ]);
  assert.equal((await waitFor(cluster, Pod)).length, 2);
  assert.equal((await keelson.readLogs(cluster, Pod.where({ labelSelector: labels }))).length, 2);
  // Only a request for a pod's container gets as far as the simulated kubelet's refusal.
  using folder = tempFolder({ file: "" });
  for (const target of [web, Pod.where({ labelSelector: labels })]) {
    const refusal = /No container runs/;
    await assert.rejects(keelson.exec(cluster, target, ["true"]), refusal);
    await assert.rejects(keelson.copyFrom(cluster, target, "/a", folder.join("a")), refusal);
    await assert.rejects(keelson.copyTo(cluster, target, folder.join("file"), "/a"), refusal);
    await using forward = await keelson.portForward(cluster, target, 80);
    assert(forward.port > 0);
  }
  await assert.rejects(keelson.exec(cluster, Pod, ["true"]), /needs a name or a selector/);
  assert.equal((await keelson.patch(cluster, web, { spec: { paused: true } })).changed, true);
  const counted = await keelson.update(cluster, Deployment, ({ spec }) => {
    spec.revisionHistoryLimit++;
  }, { all: true });
  assert.equal(counted.results[0].object.spec.revisionHistoryLimit, 11);
  assert((await keelson.setImage(cluster, web, { web: "web:2" })).changed);
  assert((await keelson.label(cluster, [Pod], { seen: "yes" }, { all: true })).changed);
  assert.equal((await keelson.uncordon(cluster, Node, { all: true })).results.length, 1);
  for (const target of [Deployment, web, Pod.where({ labelSelector: labels })]) {
    assert.equal(await keelson.canI(cluster, "get", target), true);
  }
  for await (const { object } of keelson.watch(cluster, Deployment)) {
    assert.equal(object.spec.paused, true);
    break;
  }

  await assert.rejects(get(cluster, ConfigMap), /Expected one object/);
  await assert.rejects(remove(cluster, ConfigMap), /needs a name or a selector/);
  await assert.rejects(
    remove(cluster, ConfigMap.where({ labelSelector: undefined })),
    /needs a name/,
  );
  await assert.rejects(
    remove(cluster, ConfigMap, { labelSelector: labels }),
    /put it in the target/,
  );
  await remove(cluster, ConfigMap.where({ labelSelector: labels }));
  assert.deepEqual((await list(cluster, ConfigMap)).map(({ metadata }) => metadata.name), ["b"]);
});

Deno.test("there is a value for each kind that the server stores", async () => {
  const { resources } = await fetchCatalog(sandbox.cluster, {});
  const known = new Set(BUILT_IN.map(([, { apiVersion, kind }]) => `${apiVersion} ${kind}`));
  const served = resources.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  assert.deepEqual(served.filter((one) => !known.has(one) && !one.endsWith("Review")).sort(), [
    "autoscaling/v1 HorizontalPodAutoscaler",
    "v1 Binding",
    "v1 ComponentStatus",
  ]);
  assert.deepEqual([...known].filter((one) => !served.includes(one)), [
    "admissionregistration.k8s.io/v1 MutatingAdmissionPolicy",
    "admissionregistration.k8s.io/v1 MutatingAdmissionPolicyBinding",
  ]);
});

Deno.test("a cluster's exact types compile, and agree with the built-in ones and with its objects", async () => {
  const { cluster } = sandbox;
  const size = { type: "integer", description: "How many parts it has." };
  await apply(cluster, crdOf("Service", { properties: { size } }), { wait: true });
  const module = await eventually(async () => {
    const { stdout } = await sandbox.keelson(["schema", "types"], { check: true });
    assert(stdout.includes(`/** ${size.description} */\n  size?: number;`));
    return stdout;
  });
  assert.match(module, /^export const Service: .*\n.*"v1"/m);
  assert.match(module, /^export const ServiceExampleCom: .*"metadata.namespace"/m);
  const saved = await sandbox.keelson(["schema", "pull", "--descriptions"], { check: true });
  const offline = await sandbox.keelson(["schema", "types", "--schemas", "-"], {
    stdin: saved.stdout,
  });
  assert(offline.stdout === module, offline.stderr);

  const shared = BUILT_IN.filter(([name]) => module.includes(`const ${name}:`));
  assert(shared.length > 50);
  const lines = [
    'import type { ObjectOf } from "@keelson/keelson";',
    'import * as kinds from "@keelson/keelson/kinds";',
    'import * as exact from "./kinds.ts";',
    // The server's schema lists the words of most enums, but calls the others text.
    "type Listed<T> = string extends T ? never : T extends string | number | boolean ? T",
    "  : T extends (infer Item)[] ? Listed<Item>[] : { [Key in keyof T]-?: Listed<NonNullable<T[Key]>> };",
    'type Real<T extends { kind: string }> = Omit<ObjectOf<T>, "~types">;',
  ];
  for (const [name, kind] of shared) {
    lines.push(`export const all${name} = (value: Listed<exact.${name}>): kinds.${name} => value;`);
    const [object] = await list(cluster, kind, { allNamespaces: true });
    for (const from of object ? ["kinds", "exact"] : []) {
      lines.push(`(${JSON.stringify(object, null, 1)}) satisfies Real<typeof ${from}.${name}>;`);
    }
  }
  await Promise.all([
    assertCompiles({ "kinds.ts": module, "both.ts": lines.join("\n") }),
    assertTidy(module),
  ]);
});
