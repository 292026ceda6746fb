import assert from "node:assert/strict";
import { readList, readObject } from "../../lib/cluster/read.ts";
import { resolveTarget } from "../../lib/cluster/target.ts";
import { ApiError } from "../../lib/core/errors.ts";
import { shortBackoffs } from "../support/clock.ts";

const resource = { apiVersion: "v1", kind: "Pod", plural: "pods", namespaced: true };

/** A connection that gives these bodies and errors in turn. */
function replying(...replies) {
  const request = () => {
    const reply = replies.shift();
    return reply instanceof Error ? Promise.reject(reply) : Promise.resolve({ body: reply });
  };
  return { request, namespace: "default", signal: new AbortController().signal };
}

Deno.test("only a 404 that names the object says that it is absent", async () => {
  const read = (refusal) =>
    readObject(replying(new ApiError("no", refusal)), { resource, name: "a" });
  assert.equal(await read({ status: 404, objectName: "a" }), undefined);
  await assert.rejects(read({ status: 404 }), ApiError);
  await assert.rejects(read({ status: 403, objectName: "a" }), ApiError);
});

Deno.test("a list whose snapshot expires starts again, and keeps none of the old pages", async () => {
  using _ = shortBackoffs();
  const page = (id, next) => ({ items: [{ id }], metadata: { continue: next } });
  const expired = new ApiError("expired", { status: 410 });
  const cluster = replying(page("old", "more"), expired, page("a", "more"), page("b", ""));
  const { items } = await readList(cluster, { resource });
  assert.deepEqual(items.map(({ id }) => id), ["a", "b"]);
});

Deno.test("allNamespaces never widens a target that names its namespace", async () => {
  const served = { name: "pods", kind: "Pod", namespaced: true, verbs: ["list"] };
  const cluster = replying({ groupVersion: "v1", resources: [served] });
  const namespaceOf = async (namespace) => {
    const target = { apiVersion: "v1", kind: "Pod", namespace };
    return (await resolveTarget(cluster, target, { allNamespaces: true })).namespace;
  };
  assert.deepEqual([await namespaceOf("shop"), await namespaceOf()], ["shop", undefined]);
});
