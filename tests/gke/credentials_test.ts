import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { connectGke, listNodePools, removeNodePool } from "../../lib/gke/mod.ts";
import { runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { confinedArgs, confinedEnv, nodepool } from "./programs.ts";
import { refusal, serviceAccountKey, startGke } from "./stand_in.ts";

const scopeOf = ({ form }) =>
  JSON.parse(Buffer.from(form.get("assertion").split(".")[1], "base64url").toString()).scope;

Deno.test("a key is exchanged once, for cloud-platform unless told otherwise", async () => {
  await using standIn = await startGke();
  const key = serviceAccountKey();
  const gke = standIn.connect({ credentials: { key }, userAgent: "nightly/1" });
  await Promise.all([listNodePools(gke), listNodePools(gke)]);
  await listNodePools(gke);
  await listNodePools(
    standIn.connect({ credentials: { key: JSON.stringify(key) }, scopes: ["trace"] }),
  );
  assert.deepEqual(standIn.received("token").map(scopeOf), [
    "https://www.googleapis.com/auth/cloud-platform",
    "https://www.googleapis.com/auth/trace.append",
  ]);
  assert.equal(standIn.received("list")[0].headers["user-agent"], "keelson nightly/1");
});

Deno.test("a refused token is renewed once, and then the call fails", async () => {
  await using standIn = await startGke();
  const gke = standIn.connect({ credentials: { key: serviceAccountKey() } });
  await listNodePools(gke);
  standIn.tokens.clear();
  await listNodePools(gke);
  standIn.inject("list", refusal(401, "UNAUTHENTICATED"), Infinity);
  await assert.rejects(listNodePools(gke), { status: 401 });
  assert.deepEqual(standIn.received("list").map(({ status }) => status), [200, 401, 200, 401, 401]);
  assert.equal(standIn.received("token").length, 3);
});

Deno.test("no redirect or link takes a token to another server", async () => {
  await using standIn = await startGke();
  await using other = await startGke();
  const redirect = { status: 307, headers: { location: `${other.url}/token` } };
  standIn.seed({ name: "web" });
  for (const call of ["list", "delete", "token"]) standIn.inject(call, redirect);
  await assert.rejects(listNodePools(standIn.connect()), /redirected/);
  await assert.rejects(removeNodePool(standIn.connect(), "web"), /redirected/);
  const gke = standIn.connect({ credentials: { key: serviceAccountKey() } });
  await assert.rejects(listNodePools(gke), /Cannot get a Google token/);
  standIn.inject("delete", { reply: { name: "../../elsewhere", selfLink: other.url } });
  assert.equal((await removeNodePool(gke, "web")).action, "deleted");
  assert.equal(standIn.received("operation").length, 1);
  assert.deepEqual(other.exchanges, []);
});

Deno.test("no error shows a key or a token", async () => {
  await using standIn = await startGke();
  const key = serviceAccountKey();
  const stranger = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey
    .export({ type: "pkcs8", format: "pem" });
  standIn.inject("list", refusal(403, "PERMISSION_DENIED", "Not with ready-made-token."));
  for (
    const [credentials, message] of [
      [{ accessToken: () => "ready-made-token\n" }, /Not with \*\*\*/],
      [{ accessToken: "ready-made-token\nx: y" }, /one word/],
      [{ key: { ...key, private_key: stranger } }, /invalid_grant/],
      [{ key: { ...key, private_key: "MII" } }, /Cannot get a Google token/],
      [{ key: JSON.stringify(key).slice(0, -2) }, /not JSON/],
      [{ key: { type: "external_account" } }, /GOOGLE_APPLICATION_CREDENTIALS/],
      [{ keyFile: JSON.stringify(key) }, /expected a path/],
      [{ keyFile: "missing.json" }, /missing.json: Cannot read it/],
      [{ accessToken: undefined }, /just one of/],
    ]
  ) {
    await assert.rejects(
      async () => await listNodePools(standIn.connect({ credentials })),
      (error) => {
        assert.match(error.message, message);
        assert.doesNotMatch(Deno.inspect(error, { depth: 9 }), /MII|eyJ|ready-made-token/);
        return true;
      },
    );
  }
});

Deno.test("connectGke lists what is wrong with its options", () => {
  const options = {
    project: "a/b",
    cluster: "..",
    credentials: { accessToken: "unused" },
    endpoints: { container: "http://gke.invalid", compute: "https://gke.invalid/compute/v1" },
  };
  assert.throws(
    () => connectGke(options),
    /location.*\n.*project.*\n.*cluster.*\n.*container.*on loopback.*\n.*compute.*version of the API/,
  );
  assert.throws(() => connectGke({ ...options, endpoint: {} }), /did you mean "endpoints"/);
});

Deno.test("the GCP_ variables and the flags choose the credentials", async () => {
  await using standIn = await startGke();
  const GCP_SERVICE_ACCOUNT_CONTENTS = JSON.stringify(serviceAccountKey());
  const both = { GCP_SERVICE_ACCOUNT_CONTENTS, GCP_ACCESS_TOKEN: "stale", GCP_SCOPES: "pubsub" };
  assert.match((await nodepool(standIn, ["list"], { env: both })).stderr, /Both .* are set/);
  const env = { ...both, GCP_AUTH_KIND: "serviceaccount" };
  await nodepool(standIn, ["list"], { env, check: true });
  assert.match(scopeOf(standIn.received("token")[0]), /pubsub$/);
  const stdin = "ready-made-token\n";
  await nodepool(standIn, ["list", "--access-token-file=-"], { env, stdin, check: true });
  assert.equal(standIn.received("token").length, 1);
});

const manual = await Deno.readTextFile(
  new URL("../../docs/reference/permissions.md", import.meta.url),
);

/** The variables that the manual lists under these names. */
function allowEnv(...sets) {
  const listed = (set) => manual.match(new RegExp(`^${set}=(.*)$`, "m"))[1];
  return `--allow-env=${sets.map(listed).join()}`;
}

Deno.test("each way of authenticating works with the permissions in the manual", async (t) => {
  const key = serviceAccountKey();
  const user = {
    type: "authorized_user",
    client_id: "id",
    client_secret: "secret",
    refresh_token: "a-refresh-token",
    quota_project_id: "billed",
  };
  using folder = tempFolder({
    "key.json": JSON.stringify(key),
    "gcloud/application_default_credentials.json": JSON.stringify(user),
  });
  const keyFile = folder.join("key.json");
  const read = `--allow-read=${folder.path}`;
  const sys = "--allow-sys=networkInterfaces";
  const adc = "application-default";
  for (
    const [name, credentials, permissions, env, asked] of [
      ["a token", { accessToken: "ready-made-token" }, [], {}],
      ["a token in a variable", undefined, [allowEnv("GCP")], {
        GCP_ACCESS_TOKEN: "ready-made-token",
      }],
      ["a key", { key }, [allowEnv("AUTH")], {}, "token"],
      ["a key file", { keyFile }, [allowEnv("AUTH"), read], {}, "token"],
      [
        "a machine account",
        { machineAccount: "nodes@demo.example" },
        [allowEnv("AUTH", "MACHINE"), sys],
        {},
        "metadata",
      ],
      ["the default, from a key", adc, [allowEnv("AUTH", "ADC"), read], {
        GOOGLE_APPLICATION_CREDENTIALS: keyFile,
      }, "token"],
      ["the default, from gcloud's login", adc, [allowEnv("AUTH", "ADC"), read], {
        CLOUDSDK_CONFIG: folder.join("gcloud"),
      }, "token"],
      ["the default, from the machine", adc, [allowEnv("AUTH", "ADC", "MACHINE"), read, sys], {
        CLOUDSDK_CONFIG: folder.path,
        METADATA_SERVER_DETECTION: "assume-present",
      }, "metadata"],
    ]
  ) {
    await t.step(name, async () => {
      await using standIn = await startGke();
      const options = JSON.stringify({ ...standIn.options, credentials });
      const output = await runDeno([...confinedArgs("tests/gke/probe.ts", permissions), options], {
        env: confinedEnv(standIn, env),
      });
      assert.deepEqual(output, { code: 0, stdout: "created\n", stderr: "" });
      const [first] = standIn.exchanges;
      assert.equal(first.call, asked ?? "operations");
      if (credentials?.machineAccount) assert.equal(first.name, credentials.machineAccount);
      const billed = standIn.received("create")[0].headers["x-goog-user-project"];
      assert.equal(billed, name.endsWith("login") ? "billed" : undefined);
    });
  }
});
