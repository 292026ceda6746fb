import assert from "node:assert/strict";
import * as fc from "fast-check";
import { planApply } from "../../lib/apply/plan/plan_apply.ts";
import { planRemoval, planUninstall } from "../../lib/apply/plan/plan_deletion.ts";
import { planRevert, planRevertWait } from "../../lib/apply/plan/plan_revert.ts";
import { describe, member, planned } from "./plan_support.ts";

const all = (...texts) => texts.map((text) => planned(text));
const app = () =>
  all("Deployment/web", "Thing/db", "ConfigMap/env", "CustomResourceDefinition/crd");
const set = {
  place: { namespace: "shop", name: "app" },
  uid: "1",
  wanted: [member("env")],
  added: [member("env")],
  dropped: [member("old")],
};

Deno.test("an apply records its set, writes in stages, waits, prunes and records again", () => {
  assert.deepEqual(describe(planApply({ objects: app(), set }, { wait: true })), [
    "record env",
    "write crd",
    "wait established crd",
    "write env",
    "write web db",
    "record env",
    "wait ready web db env crd",
    "prune old",
    "record env without old",
  ]);
  assert.deepEqual(describe(planApply({ objects: all("ConfigMap/env") }, {})), ["write env"]);
});

Deno.test("a quota is in force before anything that it counts is written", () => {
  const objects = all("Service/web", "ResourceQuota/quota", "LimitRange/range", "Namespace/shop");
  assert.deepEqual(describe(planApply({ objects }, {})), [
    "write shop",
    "write quota range",
    "wait counted quota",
    "write web",
  ]);
});

Deno.test("an apply writes the namespace of a new record ahead of that record", () => {
  const first = (uid) =>
    describe(
      planApply({ objects: all("Namespace/other", "Namespace/shop"), set: { ...set, uid } }, {}),
    )[0];
  assert.deepEqual([first(undefined), first("1")], ["write shop", "record env"]);
});

Deno.test("an apply that goes on after a failure still prunes nothing", () => {
  const steps = planApply({ objects: app(), set }, { wait: true, continueOnError: true });
  assert.deepEqual(describe(steps.filter((step) => !step.despite)), [
    "record env",
    "prune old",
    "record env without old",
  ]);
});

Deno.test("each wave is ready before the next is written, and gone before the last is deleted", () => {
  const inWave = (wave, text) => planned(text, { "keelson.dev/wave": wave });
  const objects = [
    planned("Deployment/web"),
    inWave("-1", "Job/migrate"),
    inWave("-10", "StatefulSet/db"),
    inWave("5", "Secret/login"),
    planned("ValidatingWebhookConfiguration/rule"),
  ];
  assert.deepEqual(describe(planApply({ objects }, {})), [
    "write login",
    "write db",
    "wait ready db",
    "write migrate",
    "wait ready migrate",
    "write web",
    "write rule",
  ]);
  assert.deepEqual(describe(planRemoval(objects, { wait: true })).slice(0, -1), [
    "delete rule",
    "delete web",
    "wait deleted web",
    "delete migrate",
    "wait deleted migrate",
    "delete db",
    "delete login",
  ]);
});

Deno.test("hooks come by weight, name and kind, around the writes and before pruning", () => {
  const hookFor = (event, weight, text) => planned(text, {}, { hook: { events: [event], weight } });
  const hooks = [
    hookFor("pre-upgrade", 0, "Job/b"),
    hookFor("pre-upgrade", 0, "Secret/b"),
    hookFor("pre-upgrade", 0, "Job/a"),
    hookFor("pre-upgrade", -1, "Job/z"),
    hookFor("pre-install", 0, "Job/never"),
    hookFor("post-upgrade", 0, "Job/last"),
  ];
  const objects = [
    planned("ConfigMap/env"),
    planned("CustomResourceDefinition/crd", { "keelson.dev/shared": "true" }),
  ];
  const steps = planApply({
    objects,
    set,
    hooks,
    occasion: "upgrade",
    afterwards: [all("Secret/history")],
  }, {});
  assert.deepEqual(describe(steps), [
    "write crd",
    "wait established crd",
    "check env",
    "record env",
    "hooks z a b b",
    "write env",
    "record env",
    "wait ready env crd",
    "hooks last",
    "prune old",
    "write history",
    "record env without old",
  ]);
  assert.deepEqual(steps[4].objects.slice(2).map(({ ref }) => ref.kind), ["Secret", "Job"]);
});

Deno.test("a removal takes the stages in reverse, and gives an operator time to clean up", () => {
  const deletions = ["delete db", "delete web", "delete env", "delete crd"];
  assert.deepEqual(describe(planRemoval(app(), {})), deletions);
  assert.deepEqual(describe(planRemoval(app(), { wait: true })), [
    ...deletions.toSpliced(1, 0, "wait finalized db"),
    "wait deleted web db env crd",
  ]);
});

Deno.test("an uninstall deletes the record's namespace and the record last", () => {
  const members = all("Namespace/shop", "Namespace/other", "Deployment/web");
  assert.deepEqual(
    describe(planUninstall({ members, record: planned("ConfigMap/set") }, { wait: true })),
    [
      "record",
      "delete web",
      "delete other",
      "wait deleted other web",
      "delete shop",
      "wait deleted shop",
      "deleteRecord",
    ],
  );
});

Deno.test("a revert restores in the order of an apply, and deletes afterwards", () => {
  const reversals = [
    planned("Deployment/web", {}, { entry: { before: {} } }),
    planned("ConfigMap/old", {}, { entry: { before: {}, deleted: true } }),
    planned("ConfigMap/env", {}, { entry: {} }),
    planned("ValidatingWebhookConfiguration/hook", {}, { entry: {} }),
  ];
  const steps = [...planRevert(reversals, set, { wait: true }), ...planRevertWait(reversals)];
  assert.deepEqual(describe(steps), [
    "record old",
    "delete hook",
    "restore old",
    "restore web",
    "delete env",
    "record old without env",
    "wait ready web old",
    "wait deleted env hook",
  ]);
  assert(steps.every((step) => step.despite === "anything"));
});

Deno.test("any input is written once and removed once, in opposite orders, and is not altered", () => {
  const kinds = fc.constantFrom("Namespace", "Secret", "Job", "Thing", "Service", "Deployment");
  const waves = fc.option(fc.integer({ min: -2, max: 2 }), { nil: undefined });
  const property = fc.property(fc.array(fc.tuple(kinds, waves)), fc.boolean(), (drawn, wait) => {
    const objects = drawn.map(([kind, wave], i) =>
      planned(`${kind}/${i}`, wave === undefined ? {} : { "keelson.dev/wave": String(wave) })
    );
    const copy = structuredClone(objects);
    const stepOf = (steps, type) => {
      const groups = steps.filter((step) => step.type === type).map((step) => step.objects);
      assert.equal(groups.flat().length, objects.length);
      return objects.map((one) => groups.findIndex((group) => group.includes(one)));
    };
    const written = stepOf(planApply({ objects, set }, { wait }), "write");
    const deleted = stepOf(planRemoval(objects, { wait }), "delete");
    for (const i of objects.keys()) {
      for (const j of objects.keys()) assert(written[i] >= written[j] || deleted[i] > deleted[j]);
    }
    assert(![...written, ...deleted].includes(-1));
    assert.deepEqual(objects, copy);
  });
  fc.assert(property, { seed: 24 });
});
