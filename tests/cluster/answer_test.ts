import assert from "node:assert/strict";
import { isAnswer } from "../../lib/cluster/answer.ts";

const MAPS = "/api/v1/namespaces/shop/configmaps";
const POD = "/api/v1/namespaces/shop/pods/a";
const VM = "/apis/subresources.kubevirt.io/v1/namespaces/shop/virtualmachines/a";
const named = (name, kind = "ConfigMap") => ({ kind, metadata: { name } });
const listOf = (items) => ({ kind: "ConfigMapList", items });
const SUCCESS = { kind: "Status", apiVersion: "v1", status: "Success" };

const CASES = [
  // [method, path, an answer, what is none]
  ["GET", "/api", { kind: "APIVersions" }, named("a")],
  ["GET", "/apis", { kind: "APIGroupDiscoveryList" }, listOf([])],
  ["GET", "/apis/apps/v1", { kind: "APIResourceList" }, SUCCESS],
  ["GET", `${MAPS}?limit=500`, listOf([named("a")]), SUCCESS],
  ["GET", MAPS, listOf(null), { kind: "ConfigMapList" }],
  ["GET", MAPS, listOf([]), listOf([null])],
  ["GET", "/api/v1/namespaces", listOf([]), named("a")],
  ["GET", "/api/v1/namespaces/shop", named("shop"), listOf([])],
  ["PUT", "/api/v1/namespaces/shop/finalize", named("shop"), listOf([])],
  ["GET", `${MAPS}/a%3Ab`, named("a:b"), named("other")],
  ["GET", `${MAPS}/proxy`, named("proxy"), SUCCESS],
  ["GET", "/apis/example.com/v1/statuses/a", { ...named("a", "Status"), apiVersion: "e/v1" }, {}],
  ["POST", MAPS, named("a"), SUCCESS],
  ["PATCH", `${POD}/status`, named("a"), SUCCESS],
  ["DELETE", `${MAPS}/a`, SUCCESS, { ...SUCCESS, status: "Failure" }],
  ["DELETE", POD, named("a"), ""],
  ["POST", `${POD}/eviction`, SUCCESS, {}],
  ["PUT", `${VM}/start`, "", "<html>"],
];

Deno.test("isAnswer takes only the object that was asked for", () => {
  for (const [method, path, right, wrong] of CASES) {
    const question = { method, path, accept: "application/json" };
    assert(isAnswer(question, { body: right }), `${method} ${path}`);
    assert(!isAnswer(question, { body: wrong }), `${method} ${path}`);
  }
});

Deno.test("isAnswer leaves alone what need not be an object, but for a web page", () => {
  const judge = (path, contentType, accept = "application/json") =>
    isAnswer({ method: "GET", path, accept }, { contentType, body: "text" });
  for (const path of ["/healthz", "/openapi/v3/api/v1", "/apiary", `${POD}/proxy/index.html`]) {
    assert(judge(path, "text/html"), path);
  }
  for (const path of [`${POD}/log`, `${VM}/guestosinfo`, `${MAPS}?watch=true`]) {
    assert(judge(path, "text/plain") && !judge(path, "text/html"), path);
  }
  assert(judge(POD, "application/yaml", "application/yaml"));
});
