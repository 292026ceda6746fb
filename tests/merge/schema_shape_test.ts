import assert from "node:assert/strict";
import { computePatch } from "../../lib/merge/compute_apply_patch.ts";
import { asObject } from "../../lib/merge/kinds.ts";
import { shapeFromSchema } from "../../lib/merge/schema_shape.ts";
import { applied, object } from "./fixtures.ts";

const map = (properties, more = {}) => ({ type: "object", properties, ...more });
const list = (items, more = {}) => ({ type: "array", items, ...more });
const keyed = (items, ...keys) =>
  list(items, { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys });
const SET = { "x-kubernetes-list-type": "set" };
const WEIGHTED = map({ weight: { default: 1 }, group: { default: "core" } });

const SHAPE = asObject(shapeFromSchema(map({
  spec: map({
    mode: { default: "fast" },
    rules: list(map({
      to: list(WEIGHTED),
      byName: { type: "object", additionalProperties: { ...WEIGHTED, default: {} } },
      matches: list(map({ path: map({ type: { default: "Prefix" } }, { default: {} }) }), {
        default: [{}],
      }),
    })),
    ports: keyed(
      map({ protocol: { default: "TCP" }, open: { default: true } }),
      "port",
      "protocol",
    ),
    flags: keyed(map({ on: { default: true } }), "on"),
    slots: keyed(map({ index: { default: 0 } }), "index"),
    zones: list({ type: "string" }, SET),
    modes: list({ type: "string" }, { ...SET, default: ["read"] }),
    targets: list(WEIGHTED, SET),
    labels: { type: "object", additionalProperties: { type: "string" } },
  }),
})));

/** What is sent of the spec, after `last` was applied and the server has stored `live`. */
function sent(last, live, desired = last) {
  const route = (spec) => object("example.com/v1", "Route", { spec });
  return computePatch(applied(route(last), { spec: live }), route(desired), SHAPE).spec;
}

const matches = [{ path: { type: "Prefix" } }];
const to = (fields) => ({ rules: [{ to: [fields], matches }] });

Deno.test("the defaults of a schema are no change, however deep", () => {
  const filled = { weight: 1, group: "core" };
  assert.equal(sent({ rules: [{ to: [{}] }] }, to(filled)), undefined);
  assert.equal(sent(to({ weight: null }), to(filled)), undefined);
  assert.equal(sent({ mode: null }, { mode: "fast" }), undefined);
  assert.equal(sent({ targets: [{}] }, { targets: [filled] }), undefined);
  const byName = (a) => ({ rules: [{ byName: { a }, matches }] });
  assert.equal(sent(byName({}), byName(filled)), undefined);
});

Deno.test("any value other than the default is a change", () => {
  const filled = { weight: 1, group: "core" };
  const cases = [
    [to({}), to({ ...filled, weight: 2 })],
    [to({ weight: 0 }), to(filled)],
    [to({ group: "" }), to(filled)],
    [to({}), to({ ...filled, port: 80 })],
    [{ rules: [{ matches: [] }] }, { rules: [{ matches }] }],
    [{ rules: [{ byName: {}, matches }] }, { rules: [{ byName: { a: filled }, matches }] }],
    [{ mode: null }, { mode: "slow" }],
  ];
  for (const [desired, live] of cases) assert.deepEqual(sent(desired, live), desired);
});

Deno.test("a keyed list and a set keep other writers' items, and lose the ones we drop", () => {
  const port = (port, protocol = "TCP") => ({ port, protocol, open: true });
  const last = { ports: [{ port: 80 }, { port: 81 }], zones: ["a", "b"] };
  const live = { ports: [port(80), port(80, "UDP"), port(81)], zones: ["a", "b", "x"] };
  assert.equal(sent(last, live), undefined);
  assert.deepEqual(sent(last, live, { ports: [{ port: 80 }], zones: ["c"] }), {
    ports: [port(80), port(80, "UDP")],
    zones: ["c", "x"],
  });
  assert.deepEqual(sent(last, live, {}), { ports: [port(80, "UDP")], zones: ["x"] });
  assert.equal(sent({ flags: [{}] }, { flags: [{ on: false }, { on: true }] }), undefined);
});

Deno.test("an item that leaves out its key is the one with the default, even if that is 0", () => {
  const live = { slots: [{ index: 1 }, { index: 0 }] };
  assert.equal(sent({ slots: [{}] }, live), undefined);
  assert.deepEqual(sent({ slots: [{}] }, live, { slots: [] }), { slots: [{ index: 1 }] });
});

Deno.test("a list's own default is not taken for another writer's items", () => {
  assert.deepEqual(sent({}, { modes: ["read"] }, { modes: ["write"] }), { modes: ["write"] });
});

Deno.test("labels inside a custom resource stay shared", () => {
  assert.deepEqual(sent({ labels: { a: "1" } }, { labels: { b: "2" } }, {}), {
    labels: { a: null },
  });
});
