// Discovery follows a CRD by a moment. A proxy stretches that moment, so that no test has to be lucky.
import assert from "node:assert/strict";
import { apply, get, list, patch, readiness, remove, scale, waitFor } from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { eventually } from "../support/eventually.ts";
import { actions, crd } from "../support/objects.ts";
import { incompleteDiscovery } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox({ controllers: false });

const thing = (apiVersion) => ({
  apiVersion,
  kind: "Thing",
  metadata: { name: "t" },
  spec: { replicas: 1 },
});

/** The first `times` questions about a group find nothing. */
function lagging(group, times) {
  const hide = incompleteDiscovery(group);
  return (request) => {
    const isAbout = request.path === "/apis" || request.path.startsWith(`/apis/${group}/`);
    if (isAbout && times-- > 0) return hide(request);
  };
}

/** The next three lists of all kinds are as the last one was. */
function freezable() {
  let [last, times] = [undefined, 0];
  const edit = (body) => times-- > 0 ? last : last = body;
  return Object.assign(({ path }) => path === "/apis" ? { edit } : "pass", {
    freeze: () => void (times = 3),
  });
}

Deno.test("a kind can be used as soon as the apply of its CRD returns", async () => {
  await using via = await throughProxy(sandbox, lagging("applied.example.com", 3));
  await apply(via.cluster, crd("Thing", "applied.example.com"));
  assert.equal((await apply(via.cluster, thing("applied.example.com/v1"))).changed, true);
});

Deno.test("a kind can be used as soon as a wait for its CRD returns", async () => {
  for (const [i, goal] of ["ready", { condition: "Established" }].entries()) {
    const group = `awaited${i}.example.com`;
    await using via = await throughProxy(sandbox, lagging(group, 3));
    await apply(via.admin, crd("Thing", group));
    await waitFor(via.cluster, `crd/things.${group}`, { for: goal });
    assert.deepEqual(await list(via.cluster, `things.${group}`), []);
  }
});

Deno.test("a version can be used as soon as the apply that adds it returns", async () => {
  await using via = await throughProxy(sandbox, lagging("grown.example.com", 3));
  const definition = crd("Thing", "grown.example.com");
  await apply(via.admin, definition);
  definition.spec.versions.push({ ...definition.spec.versions[0], name: "v2", storage: false });
  await apply(via.cluster, definition);
  assert.equal((await apply(via.cluster, thing("grown.example.com/v2"))).changed, true);
});

Deno.test("a dropped version and a new short name are known as soon as the apply returns", async () => {
  const discovery = freezable();
  await using via = await throughProxy(sandbox, discovery);
  const definition = crd("Thing", "shrunk.example.com");
  const { spec } = definition;
  spec.versions.push({ ...spec.versions[0], name: "v2", storage: false });
  await apply(via.cluster, definition);
  discovery.freeze();
  spec.versions.pop();
  await apply(via.cluster, definition);
  assert.deepEqual(await list(via.cluster, "things.shrunk.example.com"), []);
  discovery.freeze();
  spec.names.shortNames = ["shr"];
  await apply(via.cluster, definition);
  assert.deepEqual(await list(via.cluster, "shr"), []);
});

Deno.test("a clash of short names that was taken back fails no later apply", async () => {
  const cluster = await sandbox.namespace();
  const named = (kind, ...shortNames) => {
    const definition = crd(kind, "clash.example.com");
    definition.spec.names.shortNames = shortNames;
    return definition;
  };
  await apply(cluster, [named("Thing", "th"), named("Other", "ot")]);
  await patch(cluster, "crd/things.clash.example.com", { spec: named("Thing", "ot").spec }, {
    type: "merge",
  });
  await eventually(async () =>
    assert.equal(readiness(await get(cluster, "crd/things.clash.example.com")).state, "failed")
  );
  await apply(cluster, named("Thing", "th"));
  const report = await apply(cluster, [named("Thing", "th"), thing("clash.example.com/v1")]);
  assert.deepEqual(actions(report), ["unchanged", "created"]);
});

Deno.test("a subresource can be used by the connection that added it", async () => {
  const cluster = await sandbox.namespace();
  const [group, target] = ["scaled.example.com", "things.scaled.example.com/t"];
  await apply(cluster, [crd("Thing", group), thing(`${group}/v1`)]);
  await assert.rejects(scale(cluster, target, 2), { name: "InputError" });
  const paths = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
  await apply(cluster, crd("Thing", group, { subresources: { scale: paths } }));
  await eventually(async () => {
    await scale(cluster, target, 2);
    assert.equal((await get(cluster, target)).spec.replicas, 2);
  });
});

Deno.test("a kind that only the second of two discovery requests shows is used", async () => {
  await using via = await throughProxy(sandbox, lagging("between.example.com", 1));
  await apply(via.admin, crd("Thing", "between.example.com"));
  assert.equal((await apply(via.cluster, thing("between.example.com/v1"))).changed, true);
});

Deno.test("a kind that was removed is not explained by what discovery said earlier", async () => {
  const cluster = await sandbox.namespace();
  const definition = crd("Thing", "removed.example.com");
  await apply(await sandbox.namespace(), definition);
  await list(cluster, "things.removed.example.com");
  await remove(await sandbox.namespace(), definition);
  await eventually(async () =>
    assert.doesNotMatch((await sandbox.kubectl(["api-versions"])).stdout, /removed\.example/)
  );
  await assert.rejects(
    apply(cluster, thing("removed.example.com/v1")),
    /nothing serves removed.example.com; install its CRDs first/,
  );
});

Deno.test("a namesake in another group is not offered as the kind itself", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, [crd("Gateway", "first.example.com"), crd("Gateway", "second.example.com")]);
  const gateway = (apiVersion) => apply(cluster, { ...thing(apiVersion), kind: "Gateway" });
  await assert.rejects(gateway("second.example.com/v9"), /that kind as second.example.com\/v1$/);
  await assert.rejects(
    gateway("third.example.com/v1"),
    /install its CRDs first \(first.example.com\/v1 has a kind of that name\)$/,
  );
});

Deno.test("a CRD that discovery never shows is still applied", async () => {
  await using via = await throughProxy(sandbox, incompleteDiscovery("hidden.example.com"));
  assert.equal((await apply(via.cluster, crd("Thing", "hidden.example.com"))).changed, true);
});
