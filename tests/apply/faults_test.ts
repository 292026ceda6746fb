import assert from "node:assert/strict";
import { apply, connect, get, list, patch } from "../../mod.ts";
import {
  actions,
  configMap,
  deployment,
  secret,
  service,
  smallObjects,
} from "../support/objects.ts";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { useSandbox } from "../support/sandbox.ts";
import { seeded } from "../support/seeded.ts";
import { tempFolder } from "../support/temp.ts";

const sandbox = useSandbox({ controllers: false });
const KINDS = ["configmaps", "secrets", "services", "deployments"];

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

Deno.test("with a fifth of all requests failing, apply ends as a clean one does", async () => {
  const random = seeded(2024);
  const faults = [
    { status: 429, headers: { "retry-after": "1" } },
    { status: 500 },
    { status: 503 },
    "reset",
    "drop-reply",
  ];
  let injected = 0;
  await using proxy = await startProxy(sandbox, {
    intercept: () => random() < 0.2 ? faults[injected++ % faults.length] : "pass",
  });
  const [clean, direct] = [await sandbox.namespace(), await sandbox.namespace()];
  using faulty = await connect({ kubeconfig: proxy.kubeconfig, namespace: direct.namespace });

  const first = smallObjects(200);
  const second = first.slice(40).map((object) => ({
    ...object,
    metadata: { ...object.metadata, annotations: { round: "2" } },
  }));
  for (const input of [first, second]) {
    const expected = await apply(clean, input, { prune: "all" });
    assert.deepEqual(actions(await apply(faulty, input, { prune: "all" })), actions(expected));
    assert.deepEqual(await stateOf(direct), await stateOf(clean));
  }
  assert(injected > 60, `only ${injected} faults`);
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
