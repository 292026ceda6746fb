import assert from "node:assert/strict";
import { join } from "node:path";
import { findBinaries } from "../../lib/sandbox/binaries.ts";
import { ROOT, run, scriptArgs } from "../support/process.ts";

const EVERY_ADDRESS_IS_LOCAL = `PATH=$PATH:/usr/sbin:/sbin
  ip link set lo up && ip route add local default dev lo && exec "$@"`;

/** The namespace has no way out, so even a sandbox that did dial would reach only the probe. */
function inOwnNetwork(command: string[]) {
  const shell = ["sh", "-c", EVERY_ADDRESS_IS_LOCAL, "sh"];
  return run("unshare", ["--map-root-user", "--net", ...shell, ...command]);
}

const canIsolate = await inOwnNetwork(["true"]).then(({ code }) => code === 0, () => false);

Deno.test("the sandbox dials nothing beyond loopback", { ignore: !canIsolate }, async () => {
  await findBinaries(["kube-apiserver"], { signal: new AbortController().signal });
  const probe = scriptArgs(join(ROOT, "tests/sandbox/egress_probe.ts"));
  const { code, stdout, stderr } = await inOwnNetwork([Deno.execPath(), ...probe]);
  assert.equal(code, 0, stderr);
  const { met, heard } = JSON.parse(stdout);
  // The loopback webhook, and the probe's own connection.
  assert.deepEqual(heard, ["127.0.0.1", "192.0.2.1"]);

  const stoppedBy = (text: string) => Object.keys(met).filter((what) => met[what].includes(text));
  assert.deepEqual(stoppedBy("the-sandbox-reaches-no-service-pod-or-kubelet"), [
    "kubelet",
    "node proxy",
    "pod proxy",
    "Service proxy",
    "webhook service",
    "webhook alias",
    "conversion service",
    "APIService ip",
    "APIService alias",
  ], stdout);
  assert.deepEqual(stoppedBy("proxyconnect tcp: dial tcp 127.0.0.1:0"), [
    "extender",
    "webhook address",
    "webhook host",
    "conversion address",
  ], stdout);
});
