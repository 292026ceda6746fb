import assert from "node:assert/strict";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { apply, connect, get, list, patch, withLock } from "../../mod.ts";
import { configMap, crd, deployment, secret, service } from "../support/objects.ts";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { seeded } from "../support/seeded.ts";
import { tempFolder } from "../support/temp.ts";
import { anchor, lines, prune } from "./prune_support.ts";
import { unreliable } from "./unreliable.ts";

const sandbox = useSandbox({ controllers: false });
const KINDS = ["configmaps", "secrets", "services", "deployments", "things"];
const thing = (name) => ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name } });
Deno.test.beforeAll(async () => void await apply(sandbox.cluster, crd("Thing")));

/** Everything in the namespace, without what must differ between two namespaces. */
async function stateOf(cluster) {
  const objects = (await Promise.all(KINDS.map((kind) => list(cluster, kind)))).flat();
  const content = objects.map((
    { kind, metadata: { name, annotations, generation }, data, spec },
  ) => ({ kind, name, annotations, generation, data, spec }));
  return JSON.parse(
    JSON.stringify(content).replaceAll(cluster.namespace, "NS").replace(/applyset-[\w-]+/g, "SET"),
  );
}

Deno.test("with a fifth of all requests faulty, 50 seeded runs with lock and prune end as clean ones do", async () => {
  const seen = new Set();
  const builders = [configMap, secret, service, deployment, thing];
  await mapConcurrently(Array.from({ length: 50 }, (_, i) => i + 1), 17, async (seed) => {
    const random = seeded(seed * 7919);
    const draw = () => [
      anchor,
      ...builders.flatMap((build) => [build("a"), build("b")]).filter(() => random() < 0.6)
        .map((object) => {
          const annotations = { edit: random() < 0.5 ? "1" : "2" };
          return { ...object, metadata: { ...object.metadata, annotations } };
        }),
    ];
    const [first, second] = [draw(), draw()];
    const [clean, direct] = [await sandbox.namespace(), await sandbox.namespace()];
    await Promise.all([apply(clean, first, { prune }), apply(direct, first, { prune })]);
    const expected = await apply(clean, second, { prune });

    await using proxy = await startProxy(sandbox, { intercept: unreliable(random, seen) });
    using faulty = await connect({ kubeconfig: proxy.kubeconfig, namespace: direct.namespace });
    const work = ({ cluster }) => apply(cluster, second, { prune });
    const { value } = await withLock(faulty, "deploy", work, { leaseDuration: "5m" });
    assert.deepEqual(lines(value), lines(expected), `seed ${seed}`);
    // The state includes the set's record, so an orphan would show.
    assert.deepEqual(await stateOf(direct), await stateOf(clean), `seed ${seed}`);
  });
  assert.equal(seen.size, 6);
});

Deno.test("after kill -9 at 20 seeded points, the next run converges and nothing wanted was deleted", async () => {
  const random = seeded(9);
  const direct = await sandbox.namespace();
  const builders = [configMap, secret, service, deployment];
  const pool = Array.from({ length: 24 }, (_, i) => builders[i % 4](`item-${i}`));
  // Whole kinds come and go, so that the parent's record matters.
  const draw = () => {
    const absent = builders[Math.floor(random() * 4)]("x").kind;
    return [configMap("always"), ...pool.filter(({ kind }) => kind !== absent && random() < 0.6)];
  };
  const uids = async () =>
    new Map(
      (await Promise.all(KINDS.map((kind) => list(direct, kind)))).flat().map((
        { metadata },
      ) => [metadata.name, metadata.uid]),
    );
  const namesOf = (input) => input.map(({ metadata }) => metadata.name);
  await using proxy = await startProxy(sandbox);
  using folder = tempFolder();
  await apply(direct, draw(), { prune: "app" });

  for (let round = 0; round < 20; round++) {
    const before = await uids();
    const input = draw();
    const writes =
      (await apply(direct, input, { prune: "app", dryRun: true })).results.filter(({ changed }) =>
        changed
      ).length;
    let left = Math.floor(random() * (writes + 1));
    const lands = random() < 0.5;
    const file = folder.write(
      "input.json",
      JSON.stringify({ apiVersion: "v1", kind: "List", items: input }),
    );
    const child = new Deno.Command(Deno.execPath(), {
      args: [
        ...scriptArgs(`${ROOT}/cli/main.ts`),
        "apply",
        "-f",
        file,
        "-n",
        direct.namespace,
        "--prune",
        "app",
        "--concurrency",
        "1",
      ],
      clearEnv: true,
      env: bareEnv(folder.path, { KUBECONFIG: proxy.kubeconfig }),
      stdout: "null",
      stderr: "null",
    }).spawn();
    const killed = Promise.withResolvers();
    proxy.intercept = async ({ method, path, query, body, headers }) => {
      if (method === "GET" || left-- > 0) return "pass";
      if (lands) {
        await direct.request(path, { method, query, body, contentType: headers["content-type"] });
      }
      child.kill("SIGKILL");
      killed.resolve();
      return "hang";
    };
    assert.equal((await child.status).signal, "SIGKILL");
    await killed.promise;

    // Half of the next runs have yet another input, so they must clear what the killed one made.
    const next = round % 2 ? input : draw();
    await apply(direct, next, { prune: "app" });
    const after = await uids();
    assert.deepEqual([...after.keys()].sort(), [...namesOf(next), "keelson-set-app"].sort());
    for (
      const name of namesOf(next).filter((name) =>
        before.has(name) && namesOf(input).includes(name)
      )
    ) {
      assert.equal(after.get(name), before.get(name), name);
    }
  }
});

Deno.test("a second writer that edits a Deployment throughout 50 applies loses nothing", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, deployment("web"));
  const added = [];
  let applying = true;
  const rival = (async () => {
    while (applying) {
      const name = `RIVAL_${added.length}`;
      const containers = [{ name: "main", env: [{ name, value: "1" }] }];
      await patch(cluster, "deploy/web", { spec: { template: { spec: { containers } } } }, {
        type: "strategic",
        fieldManager: "rival",
      });
      added.push(name);
    }
  })();
  try {
    for (let i = 0; i < 50; i++) {
      const { results } = await apply(cluster, deployment("web", { image: `app:edit-${i}` }));
      assert.equal(results[0].object.spec.template.spec.containers[0].image, `app:edit-${i}`);
    }
  } finally {
    applying = false;
    await rival;
  }
  const [{ env }] = (await get(cluster, "deploy/web")).spec.template.spec.containers;
  assert(added.length >= 25, `only ${added.length} rival edits`);
  assert.deepEqual(env.map(({ name }) => name).sort(), added.sort());
});
