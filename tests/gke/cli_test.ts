import assert from "node:assert/strict";
import { eventually } from "../support/eventually.ts";
import { tempFolder } from "../support/temp.ts";
import { nodepool, spawnNodepool } from "./programs.ts";
import { serviceAccountKey, startGke } from "./stand_in.ts";

Deno.test("nodepool creates a pool once and deletes it once", async () => {
  await using standIn = await startGke();
  using folder = tempFolder({
    "web.yaml": "name: web\ninitialNodeCount: 4\n",
    "key.json": JSON.stringify(serviceAccountKey()),
  });
  const run = async (...args) => {
    const options = { cwd: folder.path, env: {}, check: true };
    return (await nodepool(standIn, [...args, "--key-file=key.json"], options)).stdout;
  };
  await run("delete", "web");
  assert.equal(await run("apply", "-f", "web.yaml"), "created    NodePool web\n");
  assert.match(
    await run("list"),
    /^NAME .*\nweb +RUNNING +e2-medium +1.33\S+ +off +us-central1-a\n$/,
  );
  assert.equal(JSON.parse(await run("apply", "-f", "web.yaml", "-o", "json")).changed, false);
  assert.equal(await run("resize", "web", "--num-nodes", "0"), "updated    NodePool web\n");
  assert.equal(await run("delete", "web"), "deleted    NodePool web\n");
  assert.equal(await run("list", "-o", "json"), "[]\n");
  assert.equal(await run("delete", "web"), "unchanged  NodePool web\n");
  assert.deepEqual(standIn.writes, ["create", "setSize", "delete"]);
});

Deno.test("nodepool diff takes a description, and exits 1 only if it differs", async () => {
  await using standIn = await startGke("us-central1");
  for (const name of ["web", "api"]) standIn.seed({ name, initialNodeCount: 1 });
  const diff = (stdin) => nodepool(standIn, ["diff", "-f", "-"], { stdin });
  const { stdout: all } = await nodepool(standIn, ["list", "-o", "json"]);
  assert.equal((await diff(all)).code, 0);
  const { stdout: described } = await nodepool(standIn, ["get", "web", "-o", "yaml"]);
  const same = await diff(`\uFEFF${described.replaceAll("\n", "\r\n")}`);
  assert.deepEqual([same.code, same.stdout], [0, ""]);

  const { code, stdout, stderr } = await diff(
    described.replace(": default", ": nodes@demo.example"),
  );
  assert.equal(code, 1);
  assert.match(stdout, /^- {2}serviceAccount: default\n\+ {2}serviceAccount: nodes@demo.example$/m);
  assert.match(stderr, /NodePool web: Delete the pool and create it again.*needs --recreate/);
  assert.deepEqual(standIn.writes, []);
});

Deno.test("nodepool writes nothing if any pool is bad, and its exit code says why", async () => {
  await using standIn = await startGke();
  standIn.seed({ name: "web" });
  const apply = (stdin, ...flags) => nodepool(standIn, ["apply", "-f", "-", ...flags], { stdin });
  const bad = await apply("name: a\nnodeCont: 1\n---\nname: a\nversion: 1.30\n");
  assert.equal(bad.code, 2);
  assert.match(bad.stderr, /:1: .*"nodeCount"\?\n.*:4: .*put it in quotes\n.*:4: .*given twice/);
  assert.match((await apply("# nothing\n")).stderr, /holds no node pool/);
  assert.deepEqual(standIn.exchanges, []);

  const two = "name: api\n---\nname: web\nconfig: {spot: true}\n";
  assert.deepEqual([(await apply(two)).code, standIn.writes], [2, []]);
  standIn.inject("delete", (usual) => (standIn.outcome = () => ({ statusMessage: "No" }), usual()));
  const failed = await apply(two, "--recreate");
  assert.equal(failed.code, 3);
  assert.match(failed.stdout, /^created +NodePool api\nfailed +NodePool web/);
  assert.equal((await nodepool(standIn, ["get", "other"])).code, 3);

  standIn.held = true;
  assert.equal((await apply("name: slow", "--timeout=1s")).code, 4);
});

for (
  const [call, signal] of [["create", "SIGKILL"], ["update", "SIGKILL"], ["update", "SIGTERM"]]
) {
  Deno.test(`a run ended by ${signal} during its ${call} is finished by the next`, async () => {
    await using standIn = await startGke();
    using folder = tempFolder({ "web.yaml": "name: web\nnodeCount: 2\nconfig: {tags: [http]}\n" });
    if (call === "update") standIn.seed({ name: "web", initialNodeCount: 1 });
    const args = ["apply", "-f", folder.join("web.yaml")];
    standIn.held = true;
    await using child = spawnNodepool(standIn, args, folder.path);
    await eventually(() => assert(standIn.received("operation").length > 0));
    child.kill(signal);
    const said = new TextDecoder().decode((await child.output()).stderr);
    if (signal === "SIGTERM") assert.match(said, /Stopped by SIGTERM on NodePool web: operation-/);

    standIn.inject("operations", (usual) => (standIn.held = false, usual()));
    const { stderr } = await nodepool(standIn, args, { check: true });
    assert.match(stderr, /Waiting for NodePool web: operation-17000-0a/);
    assert.deepEqual(standIn.writes, call === "create" ? ["create"] : ["update", "setSize"]);
    assert.deepEqual([standIn.pools.get("web").config.tags, standIn.sizes("web")], [["http"], [2]]);
  });
}

Deno.test("a token or key that is given in place of its file is not echoed", async () => {
  await using standIn = await startGke();
  const errorFor = async (flag) => (await nodepool(standIn, ["list", flag])).stderr;
  assert.equal(
    await errorFor("--access-token-file=ya29.throw-away"),
    "Error: The access token file cannot be read: give its path, not its contents\n",
  );
  assert.equal(
    await errorFor(`--key-file=${btoa(JSON.stringify(serviceAccountKey()))}`),
    "Error: The key file cannot be read: give its path, not its contents\n",
  );
  assert.match(await errorFor("--key-file=missing.json"), /missing.json: .*no such file/);
});
