import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isFields } from "../../lib/core/json.ts";
import type { Fields, Manifest } from "../../lib/core/object.ts";
import { computeApplyPatch } from "../../lib/merge/compute_apply_patch.ts";
import { contentOf } from "../../lib/merge/diff.ts";
import { threeWayMerge } from "../../lib/merge/three_way_merge.ts";
import { applyMergePatch, object, podOf } from "./fixtures.ts";

const RUNS = { seed: 20, numRuns: 300 };

const text = fc.constantFrom("1", "2", "é");
const some = (members: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(members, { requiredKeys, noNullPrototype: true });
const mapOf = (values: fc.Arbitrary<unknown>) =>
  fc.dictionary(fc.constantFrom("a", "b", "constructor", "__proto__"), values, {
    minKeys: 1,
    noNullPrototype: true,
  });
const named = (members: Record<string, fc.Arbitrary<unknown>>) =>
  fc.uniqueArray(some({ name: fc.constantFrom("a", "b", "c"), ...members }, "name"), {
    minLength: 1,
    selector: (item) => item.name,
  });

const metadata = some({ labels: mapOf(text), annotations: mapOf(text) });
const pod = some({
  containers: named({
    image: text,
    args: fc.array(text, { minLength: 1, maxLength: 2 }),
    env: named({ value: text }),
    livenessProbe: fc.oneof(
      ...["httpGet", "tcpSocket"].map((handler) =>
        some({ [handler]: some({ port: text }, "port"), periodSeconds: fc.nat(2) }, handler)
      ),
    ),
  }),
  nodeSelector: mapOf(text),
  volumes: named({ secret: some({ secretName: text }) }),
}, "containers");

const workloads = fc.tuple(metadata, pod).map(([metadata, spec]) =>
  object("apps/v1", "Deployment", { metadata, spec: { template: { spec } } })
);

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom<unknown>("", "1", 0, 1, false, true, {}, []),
    fc.array(tie("json"), { maxLength: 2 }),
    mapOf(tie("json")),
  ),
}));
const widgets = fc.tuple(metadata, json).map(([metadata, spec]) =>
  object("example.com/v1", "Widget", { metadata, spec })
);

const create = (manifest: Manifest) => computeApplyPatch(undefined, manifest);
const converge = (live: Manifest, desired: Manifest) =>
  applyMergePatch(live, computeApplyPatch(live, desired));

/** Every field of `part` is in `whole`, and its named items in the same order. */
function assertContains(whole: unknown, part: unknown) {
  if (Array.isArray(part) && part[0]?.name) {
    const items = (whole as Fields[]).filter((item) => part.some(({ name }) => name === item.name));
    assert.equal(items.length, part.length);
    part.forEach((item, i) => assertContains(items[i], item));
  } else if (isFields(part)) {
    assert(isFields(whole));
    for (const [name, value] of Object.entries(part)) assertContains(whole[name], value);
  } else assert.deepEqual(whole, part);
}

function objectsIn(value: unknown): object[] {
  return value && typeof value === "object"
    ? [value, ...Object.values(value).flatMap(objectsIn)]
    : [];
}

for (const [kind, manifests] of Object.entries({ Deployment: workloads, Widget: widgets })) {
  /** A live object that was applied as one manifest and has since turned into any other. */
  const drifted = fc.tuple(manifests, manifests).map(([last, now]) =>
    applyMergePatch(now, { metadata: { annotations: create(last).metadata.annotations } })
  );

  Deno.test(`computeApplyPatch() takes an undisturbed ${kind} to exactly what is desired`, () => {
    return fc.assert(
      fc.property(manifests, manifests, (last, desired) => {
        assert.deepEqual(contentOf(converge(create(last), desired)), desired);
      }),
      RUNS,
    );
  });

  Deno.test(`computeApplyPatch() takes any ${kind} to the desired state and then settles`, () => {
    return fc.assert(
      fc.property(drifted, manifests, (live, desired) => {
        const after = converge(live, desired);
        assertContains(after, desired);
        assert.deepEqual(computeApplyPatch(after, desired), {});
      }),
      RUNS,
    );
  });

  Deno.test(`computeApplyPatch() mends any drift of a ${kind} whose manifest is unchanged`, () => {
    return fc.assert(
      fc.property(manifests, manifests, (desired, now) => {
        const { annotations } = create(desired).metadata;
        const live = applyMergePatch(now, { metadata: { annotations } });
        assertContains(converge(live, desired), desired);
      }),
      RUNS,
    );
  });

  Deno.test(`A patch for a ${kind} neither alters nor shares its input`, () => {
    return fc.assert(
      fc.property(manifests, manifests, drifted, (last, desired, live) => {
        const inputs = new Set(objectsIn([last, desired, live]).map(Object.freeze));
        const outputs = [
          threeWayMerge(last, desired, live),
          computeApplyPatch(live, desired),
          create(desired),
        ];
        assert(!objectsIn(outputs).some((part) => inputs.has(part)));
      }),
      RUNS,
    );
  });
}

Deno.test("computeApplyPatch() keeps what other writers added, wherever they put it", () => {
  const foreign = () => ({ name: "foreign" });
  return fc.assert(
    fc.property(workloads, workloads, fc.nat(3), (last, desired, position) => {
      const insert = (items: Fields[] = []) => items.toSpliced(position, 0, foreign());
      const fields = {
        metadata: { labels: foreign(), annotations: foreign() },
        spec: { replicas: 3, template: { spec: { nodeSelector: foreign() } } },
      };
      const live = applyMergePatch(create(last), fields);
      for (const container of podOf(live).containers) container.env = insert(container.env);
      podOf(live).containers = insert(podOf(live).containers);
      podOf(live).volumes = insert(podOf(live).volumes);

      const after = converge(live, desired);
      const kept = podOf(desired).containers
        .filter(({ name }: Fields) => podOf(last).containers.some((c: Fields) => c.name === name))
        .map(({ name }: Fields) => ({ name, env: [foreign()] }));
      assertContains(after, fields);
      assertContains(podOf(after), { containers: [foreign()], volumes: [foreign()] });
      if (kept.length > 0) assertContains(podOf(after).containers, kept);
    }),
    RUNS,
  );
});
