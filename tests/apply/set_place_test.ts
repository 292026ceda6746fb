// Where a set lives: one environment never prunes another.
import assert from "node:assert/strict";
import { apply, get, removeSet } from "../../mod.ts";
import { configMap } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";
import { lines, prune, survives } from "./prune_support.ts";

const sandbox = useSandbox({ controllers: false });
const within = ({ namespace }, name) => configMap(name, undefined, { namespace });
const environments = () => Promise.all([1, 2, 3].map(() => sandbox.namespace()));

const WAYS = {
  "the namespace option": (one, names) => [names.map((n) => configMap(n)), {
    namespace: one.namespace,
  }],
  "the manifests": (one, names) => [names.map((name) => within(one, name)), {}],
};
for (const [way, inputFor] of Object.entries(WAYS)) {
  Deno.test(`environments that are given by ${way} each have a set of their own`, async () => {
    const [other, staging, prod] = await environments();
    for (const cluster of [other, staging]) {
      const release = (one, ...names) => {
        const [objects, options] = inputFor(one, names);
        return apply(cluster, objects, { ...options, prune });
      };
      await release(staging, "a", "b");
      assert(!lines(await release(prod, "a", "b")).some((line) => line.startsWith("deleted")));
      assert.deepEqual(lines(await release(staging, "a")), ["unchanged a", "deleted b"]);
      await survives(prod, "cm/b");
    }
    assert.equal(await get(other, "cm/keelson-set-app"), undefined);
  });
}

Deno.test("a new set whose input spans namespaces must be given its own", async () => {
  const [cluster, a, b] = await environments();
  const input = [within(a, "x"), within(b, "x")];
  await assert.rejects(apply(cluster, input, { prune }), /several namespaces.*NAMESPACE\/app/);
  assert.equal(await get(a, "cm/x"), undefined);
  await apply(cluster, input, { prune: `${a.namespace}/app` });
  assert.equal((await apply(cluster, input, { prune })).changed, false);
});

Deno.test("a set that is recorded elsewhere is found from any connection, and still prunes", async () => {
  const [first, shop, later] = await environments();
  const options = { prune, namespace: shop.namespace };
  const all = ["a", "b", "c"].map((name) => configMap(name));
  await apply(first, all, { ...options, prune: `${first.namespace}/app` });
  assert.equal(lines(await apply(later, all.slice(0, 2), options)).at(-1), "deleted c");
  assert.deepEqual(lines(await apply(first, configMap("new"), options)), [
    "created new",
    "deleted a",
    "deleted b",
  ]);
  await assert.rejects(removeSet(shop, prune), new RegExp(`did you mean ${first.namespace}/app`));
});

Deno.test("a record that holds another environment is never taken for this one's", async () => {
  const [prod, staging] = await environments();
  await apply(prod, within(staging, "a"), { prune: `${prod.namespace}/app` });
  await assert.rejects(apply(prod, configMap("a"), { prune }), /has members in .*NAMESPACE\/app/);
  await survives(staging, "cm/a");
});

Deno.test("a cluster-scoped object that two environments share lets neither prune the other", async () => {
  const [cluster, staging, prod] = await environments();
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole" };
  const shared = { ...role, metadata: { name: "shared" } };
  await apply(cluster, [shared, within(staging, "a")], { prune });
  await assert.rejects(apply(cluster, [shared, within(prod, "a")], { prune }), /another set/);
  await survives(staging, "cm/a");
});
