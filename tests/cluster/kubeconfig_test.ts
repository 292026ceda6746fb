import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { resolveEndpoint } from "../../lib/cluster/connect.ts";
import type { Fields } from "../../lib/core/object.ts";
import { toYaml } from "../../lib/manifests/yaml.ts";
import { tempFolder } from "../support/temp.ts";
import { assertFails, kubeconfigOf, probe } from "./auth_support.ts";

const server = "https://127.0.0.1:1";
const PEM = btoa("-----BEGIN CERTIFICATE-----");
const POD = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "2" };
const yamlOf = (token: string) => toYaml(JSON.parse(kubeconfigOf({ server }, { token }, "shop")));

Deno.test("resolveEndpoint prefers the option, KUBECONFIG, the home folder, then the pod", async () => {
  using folder = tempFolder({
    "option": yamlOf("option"),
    "listed": yamlOf("listed"),
    ".kube/config": yamlOf("home"),
    "token": "pod",
  });
  const find = (options: Fields, env: Fields) =>
    probe({ accountFolder: folder.path, ...options }, {
      env: { ...POD, HOME: folder.path, ...env },
    });
  const listed = { KUBECONFIG: folder.join("listed") };
  const found = await find({ kubeconfig: folder.join("option"), namespace: "own" }, listed);
  assert.deepEqual([found.authorization, found.namespace], ["Bearer option", "own"]);
  assert.equal((await find({}, listed)).authorization, "Bearer listed");
  assert.equal((await find({}, { KUBECONFIG: "" })).authorization, "Bearer home");
  folder.write(".kube/config", "apiVersion: v1\nkind: Config\nclusters: null\n");
  assert.deepEqual(await find({}, { POD_NAMESPACE: "jobs" }), {
    server: "https://[::1]:2/",
    namespace: "jobs",
    authorization: "Bearer pod",
  });
});

Deno.test("resolveEndpoint never drifts to another cluster", async () => {
  using folder = tempFolder({ token: "pod", good: yamlOf("good"), broken: "a: [" });
  const failure = async (options: Fields, env: Fields = {}, permissions?: string[]) =>
    (await probe({ accountFolder: folder.path, ...options }, {
      env: { ...POD, HOME: folder.path, ...env },
      cwd: folder.path,
      permissions,
    })).error;
  assert.match(await failure({}, { KUBECONFIG: "typo" }), /KUBECONFIG lists: typo/);
  assert.match(await failure({}, { KUBECONFIG: "broken:good" }), /^InputError: .*broken:\d/);
  assert.match(await failure({ context: "prod" }), /no context "prod"/);
  assert.match(await failure({}, {}, ["--allow-read"]), /--allow-env=KUBECONFIG/);
  const onlyGood = ["--allow-env", "--allow-read=good"];
  assert.match(await failure({}, { KUBECONFIG: "other:good" }, onlyGood), /--allow-read=other/);
  folder.write(".kube/config", yamlOf("home").replace(/current-context.*/, ""));
  assert.match(await failure({}), /no current-context, so name a context; it has "main"/);
});

Deno.test("resolveEndpoint lists what it tried when there is no configuration", async () => {
  const { error } = await probe({});
  assert.match(error, /^InputError: Cannot find a cluster/);
  assert.match(
    error,
    /KUBECONFIG: it is not set\n.*\.kube\/config: it does not exist\n.*_HOST is not/,
  );
});

Deno.test("resolveEndpoint reads CRLF, a byte order mark and UTF-16", async () => {
  const text = `\uFEFF---\n${yamlOf("same")}---\n`.replaceAll("\n", "\r\n");
  for (const encoding of ["utf8", "utf16le"] as const) {
    using folder = tempFolder({ config: Buffer.from(text, encoding) });
    const { namespace, credentials } = await resolveEndpoint({ kubeconfig: folder.join("config") });
    assert.equal(namespace, "shop");
    assert.deepEqual((await credentials.current()).headers, { authorization: "Bearer same" });
  }
});

Deno.test("resolveEndpoint names what is wrong with a kubeconfig, and quotes no secret", async () => {
  const user = (fields: Fields) => kubeconfigOf({ server }, fields);
  const cluster = (fields: Fields) => kubeconfigOf({ server, ...fields }, {});
  const good = yamlOf("hunter2");
  const cases: [string, RegExp][] = [
    ["", /no current-context/],
    ["hunter2", /not a kubeconfig/],
    ["kind: Pod", /not a kubeconfig/],
    [`${good}---\n${good}`, /config:\d+: A kubeconfig is one document/],
    [good.replace("token: hunter2", 'token: "hunter2'), /config:\d+/],
    [good.replace("current-context: main", "current-context: mian"), /did you mean "main"/],
    [good.replace("cluster: main", "cluster: constructor"), /find cluster "constructor"/],
    [good.replace("user: me", "user: nobody"), /find user "nobody".*it has "me"/],
    [good.replace("name: me", "name: y"), /user number 1: name must be text; quote it/],
    [good.replace("namespace: shop", "namespace: 123"), /namespace must be text; quote it/],
    [good.replace("namespace: shop", "namespace: a/b"), /namespace "a\/b": expected up to 63/],
    ["users: [{name: a}, {name: a}]", /defines user "a" twice/],
    ["users: {a: hunter2}", /users must be a list/],
    [cluster({ server: "" }), /it has no server/],
    [cluster({ server: "ftp://me:hunter2@127.0.0.1" }), /server must be a URL/],
    [cluster({ "proxy-url": "ftp://me:hunter2@127.0.0.1" }), /proxy-url must be/],
    [cluster({ "insecure-skip-tls-verify": "false" }), /true or false/],
    [cluster({ "insecure-skip-tls-verify": true, "certificate-authority-data": PEM }), /both/],
    [cluster({ "certificate-authority": "ca", "certificate-authority-data": PEM }), /both/],
    [cluster({ "certificate-authority": "ca" }), /\/ca does not exist/],
    [cluster({ "certificate-authority-data": btoa("hunter2") }), /does not hold PEM/],
    [user({ "client-certificate-data": PEM, "client-key-data": "hunter2!" }), /not base64/],
    [user({ "client-certificate-data": PEM }), /no client-key/],
    [user({ token: "hunter2\nx" }), /holds a line break/],
    [user({ token: "hunter2", username: "me" }), /both token and username/],
    [user({ tokenFile: "absent" }), /\/absent does not exist/],
    [user({ "as-groups": ["dev"] }), /need a user name/],
    [user({ as: "a\r\nb" }), /line break/],
    [user({ exec: { command: "x" } }), /apiVersion of exec/],
    [user({ "auth-provider": { name: "gcp" } }), /gke-gcloud-auth-plugin/],
    [user({ "auth-provider": { name: "azure" } }), /kubelogin/],
    [user({ "auth-provider": { name: "other" } }), /only auth-provider is oidc/],
  ];
  using folder = tempFolder();
  for (const [text, message] of cases) {
    await assertFails(
      resolveEndpoint({ kubeconfig: folder.write("config", text) }),
      message,
      "InputError",
    );
  }
  await assertFails(resolveEndpoint({ kubeconfig: folder.join("absent") }), /does not exist/);
  await assertFails(resolveEndpoint({ kubeconfig: folder.path }), /folder/);
  await assertFails(resolveEndpoint({ kubeconfig: {} as string }), /expected a path/);
});

Deno.test("resolveEndpoint drops a password from the server's URL", async () => {
  using folder = tempFolder({ config: kubeconfigOf({ server: "https://a:b@127.0.0.1:1/k" }, {}) });
  const endpoint = await resolveEndpoint({ kubeconfig: folder.join("config") });
  assert.equal(endpoint.server.href, `${server}/k`);
});

Deno.test("a token file is read again after a minute, and outlasts a gap in rotation", async () => {
  using folder = tempFolder({ config: kubeconfigOf({ server }, { tokenFile: "rotating" }) });
  const path = folder.write("rotating", "one");
  const { credentials } = await resolveEndpoint({ kubeconfig: folder.join("config") });
  const { now } = Date;
  const tokenAfter = async (seconds: number) => {
    Date.now = () => now() + seconds * 1000;
    return (await credentials.current().finally(() => Date.now = now)).headers.authorization;
  };
  assert.equal(await tokenAfter(0), "Bearer one");
  folder.write("rotating", "two");
  assert.equal(await tokenAfter(30), "Bearer one");
  assert.equal(await tokenAfter(61), "Bearer two");
  Deno.removeSync(path);
  assert.equal(await tokenAfter(122), "Bearer two");
});

Deno.test("what is given in place of a path is never quoted", async () => {
  const yaml = yamlOf("hunter2");
  const refusal = /^Cannot read [^:]+: expected a path, but [^:]+$/;
  for (const text of [yaml, kubeconfigOf({ server }, { token: "hunter2" }), btoa(yaml)]) {
    await assertFails(resolveEndpoint({ kubeconfig: text }), refusal, "InputError");
    const { error } = await probe({}, { env: { KUBECONFIG: text } });
    assert.match(error.replace("InputError: ", ""), refusal);
  }
  const users = [
    { tokenFile: "eyJhbGciOiJSUzI1NiJ9.hunter2.c2ln" },
    { "client-certificate-data": PEM, "client-key": "-----BEGIN PRIVATE KEY-----\nhunter2" },
  ];
  for (const user of users) {
    using folder = tempFolder({ config: kubeconfigOf({ server }, user) });
    await assertFails(resolveEndpoint({ kubeconfig: folder.join("config") }), refusal);
  }
});
