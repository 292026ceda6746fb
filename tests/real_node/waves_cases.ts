import assert from "node:assert/strict";
import { join } from "node:path";
import { apply, connect, exec, get, list, release } from "../../mod.ts";
import { snapshot } from "../apply/revert_support.ts";
import { inWave, podsOf, withSettings } from "../release/support.ts";
import { configMap, failureOf, secret, service } from "../support/objects.ts";
import { ROOT, runDeno, scriptArgs } from "../support/process.ts";
import { busyboxTemplate, node, realNodeTest } from "../support/real_node.ts";
import { tempFolder } from "../support/temp.ts";

const PASSWORD = "correct horse/battery";

/** Runs `setUp`, and is ready if that works. */
function server(kind, name, setUp) {
  const template = busyboxTemplate(name, `${setUp} && touch /ready && exec sleep 3600`);
  template.spec.containers[0].readinessProbe = {
    exec: { command: ["test", "-e", "/ready"] },
    periodSeconds: 1,
  };
  const spec = { selector: { matchLabels: { app: name } }, template };
  return { apiVersion: "apps/v1", kind, metadata: { name }, spec };
}

const program = (path, text) => `printf '#!/bin/sh\\n${text}\\n' > ${path} && chmod +x ${path}`;

function shop(greeting, migration = "true") {
  // With "hi", it ends only once the test has seen its first line.
  const pause = "until [ $greeting != hi -o -e /seen ]; do sleep 1; done";
  const script = `echo "migrating with $password"; ${pause}; echo "to $greeting"; ${migration}`;
  const template = busyboxTemplate("migrate", script, { restartPolicy: "Never" });
  const job = { kind: "Job", metadata: { name: "migrate" }, spec: { backoffLimit: 0, template } };
  const smoke = program("smoke", "test $greeting != rude");
  return [
    withSettings(server("Deployment", "web", `test $greeting != broken && ${smoke}`)),
    inWave(-1, withSettings({ apiVersion: "batch/v1", ...job })),
    inWave(-2, server("StatefulSet", "db", program("/bin/pg_dump", "echo dump of $1"))),
    service("db"),
    configMap("settings", { greeting }),
    secret("login", { password: PASSWORD }),
  ];
}

const served = async (cluster) =>
  (await exec(cluster, "deploy/web", ["sh", "-c", "echo -n $greeting"])).stdout;

realNodeTest("a database, a migration and a server are released in waves", async (t) => {
  const cluster = await node.namespace();
  const releasing = (input, onEvent?) =>
    release(cluster, "shop", input, { stuckTimeout: 0, onEvent });
  let database;

  await t.step("each starts once the one before it is ready", async () => {
    await releasing(shop("hello"));
    const [db, migrate, web] = await list(cluster, "pods");
    const readyAt = db.status.conditions.find(({ type }) => type === "Ready").lastTransitionTime;
    const times = [
      readyAt,
      migrate.metadata.creationTimestamp,
      migrate.status.containerStatuses[0].state.terminated.finishedAt,
      web.metadata.creationTimestamp,
    ];
    assert.deepEqual(times, times.toSorted());
    assert.equal(await served(cluster), "hello");
    database = await podsOf(cluster, "db");
  });

  await t.step(
    "a change of settings alone is served, and the Job's log streams masked",
    async () => {
      const lines = [];
      let answer;
      await releasing(shop("hi"), ({ type, text }) => {
        if (type !== "log") return;
        lines.push(text);
        answer ??= exec(cluster, "job/migrate", ["touch", "/seen"]).catch(() => {});
      });
      await answer;
      assert.deepEqual(lines, ["migrating with ***", "to hi"]);
      assert.equal(await served(cluster), "hi");
    },
  );

  await t.step("broken settings leave the last version serving", async () => {
    const [expected, pods] = [await snapshot(cluster), await podsOf(cluster, "web")];
    const { message } = await failureOf(releasing(shop("broken")));
    assert.match(message, /exited with code 1[^]*Reverted 3 objects$/);
    assert.deepEqual([await snapshot(cluster), await podsOf(cluster, "web")], [expected, pods]);
    assert.equal(await served(cluster), "hi");
  });

  await t.step("a failing migration never touches the Deployment", async () => {
    const [expected, { metadata }] = [await snapshot(cluster), await get(cluster, "deploy/web")];
    const { message } = await failureOf(releasing(shop("hey", "exit 7")));
    assert.match(message, /exited with code 7[^]*migrating with \*\*\*[^]*Reverted 2 objects$/);
    assert.equal((await get(cluster, "deploy/web")).metadata.generation, metadata.generation);
    assert.deepEqual([await snapshot(cluster), await served(cluster)], [expected, "hi"]);
  });

  await t.step("a new process rolls back to the first version", async () => {
    const args = ["rollback", "--set", "shop", "-n", cluster.namespace];
    const { stderr } = await node.keelson(args, { check: true });
    assert.match(stderr, /^Wave -1\n[^]*^\[migrate\] migrating with \*\*\*$/m);
    assert.deepEqual([await served(cluster), await podsOf(cluster, "db")], ["hello", database]);
  });
});

realNodeTest(
  "examples/release.ts installs, dumps, and takes back what fails its smoke test",
  async () => {
    using folder = tempFolder();
    using cluster = await connect({ kubeconfig: node.kubeconfig, namespace: "shop" });
    const deploy = (greeting) => {
      folder.write(
        "deploy/shop.yaml",
        shop(greeting).map((one) => JSON.stringify(one)).join("\n---\n"),
      );
      const env = { KUBECONFIG: node.kubeconfig };
      return runDeno(scriptArgs(join(ROOT, "examples/release.ts")), { cwd: folder.path, env });
    };
    const first = await deploy("hello");
    assert.equal(first.code, 0, first.stderr);
    assert.match(
      first.stderr,
      /^Wave -2\n[^]*^Wave -1\n[^]*^\[migrate\] migrating with \*\*\*$[^]*^Wave 0$/m,
    );

    const second = await deploy("rude");
    assert.equal(second.code, 3, second.stderr);
    assert.match(second.stderr, /smoke/);
    assert.equal(await Deno.readTextFile(folder.join("before.sql")), "dump of shop\n");
    assert.equal(await served(cluster), "hello");
  },
);

realNodeTest(
  "an atomic apply of a container with no probe that exits after a second is undone",
  async () => {
    const cluster = await node.namespace();
    const first = server("Deployment", "web", "true");
    const second = structuredClone(first);
    second.spec.template = busyboxTemplate("web", "sleep 1; exit 3");
    const options = { atomic: true, prune: "shop", stuckTimeout: 0 };
    await apply(cluster, [first, configMap("old")], options);
    const expected = await snapshot(cluster);
    const { message } = await failureOf(apply(cluster, second, options));
    assert.match(message, /exited with code 3[^]*Reverted 1 object$/);
    assert.deepEqual(await snapshot(cluster), expected);
  },
);
