import assert from "node:assert/strict";
import { formatRef, groupKindOf, identityOf, refOf } from "../../lib/core/ref.ts";

const web = { apiVersion: "apps/v1", kind: "Deployment", name: "web", namespace: "shop" };

Deno.test("refOf and formatRef give the namespace only if there is one", () => {
  const shop = refOf({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
  assert.deepEqual(shop, { apiVersion: "v1", kind: "Namespace", name: "shop" });
  assert.deepEqual(refOf({ ...web, metadata: web }), web);
  assert.deepEqual([shop, web].map(formatRef), ["Namespace shop", "Deployment shop/web"]);
});

Deno.test("groupKindOf leaves out the version and the core group", () => {
  const kinds = [web, { apiVersion: "v1", kind: "Pod" }, { kind: "Pod" }];
  assert.deepEqual(kinds.map(groupKindOf), ["Deployment.apps", "Pod", "Pod"]);
});

Deno.test("identityOf tells objects apart by everything but the version", () => {
  assert.equal(identityOf({ ...web, apiVersion: "apps/v2" }), identityOf(web));
  const changes = [{ apiVersion: "a/v1" }, { kind: "A" }, { name: "a" }, { namespace: undefined }];
  for (const change of changes) assert.notEqual(identityOf({ ...web, ...change }), identityOf(web));
});
