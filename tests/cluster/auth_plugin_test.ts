import assert from "node:assert/strict";
import { connect } from "../../lib/cluster/connect.ts";
import type { Fields } from "../../lib/core/object.ts";
import { eventually } from "../support/eventually.ts";
import { ROOT, run, runDeno, scriptArgs } from "../support/process.ts";
import { useSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import {
  adminOf,
  assertFails,
  assertLogsIn,
  certify,
  CLIENT,
  kubeconfigOf,
  probe,
  userInfo,
  whoAmI,
} from "./auth_support.ts";

const V1 = "client.authentication.k8s.io/v1";
const folder = tempFolder();
const sandbox = useSandbox(async () => {
  await certify(folder, "ca");
  return { controllers: false, apiServerArgs: [`--client-ca-file=${folder.join("ca.crt")}`] };
});
Deno.test.afterAll(() => folder[Symbol.dispose]());

/** A plugin beside its kubeconfig, which records each run and then runs `script`. */
function plugin(exec: Fields = {}, script = 'cat "$0.reply"', cluster: Fields = {}) {
  const name = crypto.randomUUID();
  const text = `#!/bin/sh\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$0.runs"\n${script}\n`;
  const path = folder.write(name, text, { mode: 0o755 });
  folder.write(`${name}.runs`, "");
  const user = {
    exec: { apiVersion: V1, command: `./${name}`, interactiveMode: "Never", ...exec },
  };
  const config = kubeconfigOf({ ...adminOf(sandbox).cluster, ...cluster }, user);
  const reply = (status: Fields) => {
    const credential = { apiVersion: user.exec.apiVersion, kind: "ExecCredential", status };
    folder.write(`${name}.reply`, JSON.stringify(credential));
  };
  reply({ token: adminOf(sandbox).token });
  const runs = () =>
    Deno.readTextFileSync(`${path}.runs`).split("\n").filter(Boolean).map((l) => JSON.parse(l));
  return { path, kubeconfig: folder.write(`${name}.json`, config), reply, runs };
}

const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

Deno.test("an exec plugin gets the arguments, variables and cluster that kubectl gives it", async () => {
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "x" } }];
  const env = [{ name: "GREETING", value: "a b" }];
  const script = '[ "$1|$2|$GREETING" = "one two|;|a b" ] && cat "$0.reply"';
  for (const [apiVersion, provideClusterInfo] of [[V1, true], [`${V1}beta1`, false]]) {
    const exec = { apiVersion, provideClusterInfo, env, args: ["one two", ";"] };
    const { kubeconfig, runs } = plugin(exec, script, {
      extensions,
      "tls-server-name": "kubernetes",
    });
    await assertLogsIn(sandbox, kubeconfig, "admin");
    const [ours, kubectl] = runs();
    assert.deepEqual(ours, kubectl);
    assert.equal(ours.spec.cluster?.config.audience, provideClusterInfo ? "x" : undefined);
  }
});

Deno.test("a plugin and client-node get every byte of an authority bundle with comments in UTF-8", async () => {
  const field = "certificate-authority-data";
  const bundle = `# Főtanúsítvány\n${atob(adminOf(sandbox).cluster[field])}`;
  const data = Buffer.from(bundle).toString("base64");
  const inFile = {
    [field]: undefined,
    "certificate-authority": folder.write("bundle.crt", bundle),
  };
  for (const authority of [inFile, { [field]: data }]) {
    const { kubeconfig, runs } = plugin({ provideClusterInfo: true }, undefined, authority);
    await assertLogsIn(sandbox, kubeconfig, "admin");
    assert.deepEqual(runs().map(({ spec }) => spec.cluster[field]), [data, data]);
    using cluster = await connect({ kubeconfig });
    assert.equal((await cluster.kubeConfig()).getCurrentCluster().caData, data);
  }
});

Deno.test("an exec plugin runs once for many requests, and once more after their 401s", async () => {
  const script = `[ "$(wc -l < "$0.runs")" -gt 1 ] && exec cat "$0.reply"
    echo '{"apiVersion":"${V1}","kind":"ExecCredential","status":{"token":"stale"}}'`;
  const { kubeconfig, runs } = plugin({}, script);
  await using cluster = await connect({ kubeconfig });
  assert.equal(runs().length, 0);
  const users = await Promise.all(Array.from({ length: 20 }, () => userInfo(cluster)));
  assert(users.every(({ username }) => username === "admin"));
  await userInfo(cluster);
  assert.equal(runs().length, 2);
});

Deno.test("an exec plugin runs again within ten seconds of expiry", async () => {
  for (const [seconds, expected] of [[9, 2], [3600, 1]] as const) {
    const { kubeconfig, runs, reply } = plugin();
    reply({ token: adminOf(sandbox).token, expirationTimestamp: inSeconds(seconds) });
    await using cluster = await connect({ kubeconfig });
    await userInfo(cluster);
    await userInfo(cluster);
    assert.equal(runs().length, expected);
  }
});

Deno.test("an exec plugin's client certificate is presented, and so is its successor", async () => {
  const { kubeconfig, reply } = plugin();
  await using cluster = await connect({ kubeconfig });
  for (const name of ["first", "second"]) {
    const { cert, key } = await certify(folder, name, CLIENT);
    reply({ clientCertificateData: cert, clientKeyData: key, expirationTimestamp: inSeconds(9) });
    assert.equal((await userInfo(cluster)).username, name);
  }
  await assertLogsIn(sandbox, kubeconfig, "second");
});

Deno.test("a failing exec plugin is explained, and its output is never quoted", async () => {
  const says = (status: string) =>
    `printf %s '{"apiVersion":"${V1}","kind":"ExecCredential","status":${status}}'`;
  const cases: [string, RegExp][] = [
    ["echo hunter2; echo please log in >&2; exit 3", /exited with code 3: please log in$/],
    ["echo hunter2-token; echo got hunter2-token >&2; exit 1", /got \*\*\*$/],
    [`${says('{"token":"hunter2"}')} >&2; exit 1`, /"token":"\*\*\*"/],
    ["echo hunter2", /not an ExecCredential/],
    ["echo '{hunter2'", /not JSON or YAML/],
    ["echo null", /not an ExecCredential/],
    [says('{"token":"hunter2\\nx"}'), /line break/],
    [says('{"token":["hunter2"]}'), /not text/],
    [says('{"clientKeyData":"hunter2"}'), /needs a token/],
    [says('{"token":"hunter2","expirationTimestamp":"soon"}'), /not a time/],
  ];
  for (const [script, message] of cases) {
    await assertFails(whoAmI(plugin({}, script).kubeconfig), message, "ConnectionError");
  }
  const missing = plugin({ command: "keelson-no-such-plugin", installHint: "Install it\n" });
  await assertFails(whoAmI(missing.kubeconfig), /not on PATH\n {2}Install it$/);
});

Deno.test("an exec plugin that hangs is killed once its connection or its last call ends", async () => {
  for (const whose of ["connection", "call"]) {
    const { kubeconfig, path } = plugin({}, 'echo $$ > "$0.pid"; exec sleep 600');
    const controller = new AbortController();
    const signals = { [whose]: controller.signal };
    await using cluster = await connect({ kubeconfig, signal: signals.connection });
    const cancelled = assertFails(cluster.request("/api", { signal: signals.call }), /Cancelled/);
    await eventually(() => assert.match(Deno.readTextFileSync(`${path}.pid`), /\d\n/));
    controller.abort();
    await cancelled;
    const pid = Number(Deno.readTextFileSync(`${path}.pid`));
    // Sooner than the minute after which any plugin is killed.
    await eventually(() => assert.throws(() => Deno.kill(pid, 0), Deno.errors.NotFound), 30_000);
  }
});

Deno.test("a slow exec plugin gets a minute, and on a terminal as long as the call", async () => {
  const { kubeconfig } = plugin({}, 'sleep 1; cat "$0.reply"');
  const script = folder.write(
    "hurried.ts",
    `import { connect } from "${ROOT}lib/cluster/connect.ts";
    const real = setTimeout;
    globalThis.setTimeout = (work, ms) => real(work, ms === 60_000 ? 1 : ms);
    const cluster = await connect({ kubeconfig: "${kubeconfig}" });
    console.log(await cluster.request("/api").then(() => "logged in", String));`,
  );
  const unattended = await runDeno(scriptArgs(script));
  assert.match(unattended.stdout, /did not finish within 1m/);
  const command = [Deno.execPath(), ...scriptArgs(script)].join(" ");
  assert.match((await run("script", ["-qec", command, "/dev/null"])).stdout, /logged in/);
});

Deno.test("an exec plugin may answer in YAML", async () => {
  const status = `{token: ${adminOf(sandbox).token}, expirationTimestamp: 2999-01-01T00:00:00Z}`;
  const script = `printf 'apiVersion: ${V1}\\nkind: ExecCredential\\nstatus: ${status}\\n'`;
  await assertLogsIn(sandbox, plugin({}, script).kubeconfig, "admin");
});

Deno.test("an exec plugin still serves a clean-up request after the signal", async () => {
  const controller = new AbortController();
  await using cluster = await connect({
    kubeconfig: plugin().kubeconfig,
    signal: controller.signal,
  });
  controller.abort();
  assert.equal((await cluster.request("/api/v1/nodes", { detached: true })).status, 200);
});

Deno.test("an exec plugin gets no input without a terminal, and needs only --allow-run", async () => {
  const script = 'read line || cat "$0.reply"';
  const { kubeconfig, path, runs } = plugin({ interactiveMode: "IfAvailable" }, script);
  const permissions = [`--allow-read=${kubeconfig}`, "--allow-net=127.0.0.1"];
  const options = { kubeconfig, login: true };
  assert.match((await probe(options, { permissions })).error, /run with --allow-run=\//);
  permissions.push(`--allow-run=${path}`);
  const env = { LD_LIBRARY_PATH: folder.path };
  assert.match((await probe(options, { permissions, env })).error, /unset LD_LIBRARY_PATH, or /);
  const found = await probe(options, { permissions, stdin: "kind: Secret\n" });
  assert.equal(found.username ?? found.error, "admin");
  assert.deepEqual(runs().map(({ spec }) => spec), [{ interactive: false }]);
  const always = plugin({ interactiveMode: "Always" });
  assert.match((await probe({ kubeconfig: always.kubeconfig })).error, /not a terminal/);
});
