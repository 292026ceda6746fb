import assert from "node:assert/strict";
import { inspect } from "node:util";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import { connect, type ConnectOptions } from "../../lib/cluster/connect.ts";
import { KeelsonError } from "../../lib/core/errors.ts";
import type { Fields } from "../../lib/core/object.ts";
import { ROOT, run, runDeno, type RunOptions } from "../support/process.ts";
import type { TempFolder } from "../support/temp.ts";

export const REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
export const REVIEW = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };

export function kubeconfigOf(cluster: Fields, user: Fields, namespace?: string): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "main",
    clusters: [{ name: "main", cluster }],
    users: [{ name: "me", user }],
    contexts: [{ name: "main", context: { cluster: "main", user: "me", namespace } }],
  });
}

/** The entries of the sandbox's own kubeconfig. */
export function adminOf(sandbox): { cluster: Fields; token: string; ca: string } {
  const { clusters: [{ cluster }], users: [{ user }] } = JSON.parse(
    Deno.readTextFileSync(sandbox.kubeconfig),
  );
  return { cluster, token: user.token, ca: atob(cluster["certificate-authority-data"]) };
}

/** Who the server takes the connection for. */
export async function userInfo(cluster: Cluster): Promise<Fields> {
  const options = { method: "POST", body: REVIEW, retry: "never" } as const;
  return (await cluster.request(REVIEWS, options)).body.status.userInfo;
}

export async function whoAmI(kubeconfig: ConnectOptions["kubeconfig"]): Promise<Fields> {
  await using cluster = await connect({ kubeconfig });
  return await userInfo(cluster);
}

/** Asserts that the server takes Keelson and kubectl for the same user, of this name. */
export async function assertLogsIn(sandbox, kubeconfig: string, username: string) {
  const ours = await whoAmI(kubeconfig);
  const args = ["--kubeconfig", kubeconfig, "create", "--raw", REVIEWS, "-f", "-"];
  const { stdout } = await sandbox.kubectl(args, { stdin: JSON.stringify(REVIEW), check: true });
  assert.deepEqual(ours, JSON.parse(stdout).status.userInfo);
  assert.equal(ours.username, username);
  return ours;
}

/** Asserts a KeelsonError that says `message`, and that nothing in it holds the word `hunter2`. */
export async function assertFails(work: Promise<unknown>, message: RegExp, name?: string) {
  await assert.rejects(work, (error) => {
    assert(error instanceof KeelsonError, inspect(error));
    assert.match(error.message, message);
    if (name) assert.equal(error.name, name);
    assert.doesNotMatch(inspect(error, { depth: 10 }), /hunter2/);
    return true;
  });
}

/** Resolves an endpoint in a process with a bare environment; see auth_probe.ts. */
export async function probe(
  options: Fields,
  { permissions = ["-A"], ...runOptions }: RunOptions & { permissions?: string[] } = {},
): Promise<Fields> {
  const args = ["run", "--quiet", "--no-prompt", ...permissions, "--config", `${ROOT}deno.json`];
  const script = `${ROOT}tests/cluster/auth_probe.ts`;
  const { stdout } = await runDeno([...args, script, JSON.stringify(options)], {
    ...runOptions,
    check: true,
  });
  return JSON.parse(stdout);
}

/** Writes NAME.crt and NAME.key: an authority, or with `signer` a certificate that it signed. */
export async function certify(
  folder: TempFolder,
  name: string,
  { signer, extensions, algorithm = "ec" }: {
    signer?: string;
    extensions?: string;
    algorithm?: "ec" | "rsa" | "ed25519";
  } = {},
): Promise<{ cert: string; key: string }> {
  const openssl = (args: string) =>
    run("openssl", args.split(" "), { cwd: folder.path, check: true });
  const kind = {
    ec: "ec -pkeyopt ec_paramgen_curve:prime256v1",
    rsa: "rsa:2048",
    ed25519: "ed25519",
  }[algorithm];
  const request = `req -newkey ${kind} -nodes -keyout ${name}.key -subj /CN=${name}`;
  if (signer) {
    await openssl(`${request} -out ${name}.csr`);
    const signing = `-CA ${signer}.crt -CAkey ${signer}.key -CAcreateserial`;
    const more = extensions ? ` -extfile ${folder.write(`${name}.ext`, extensions)}` : "";
    await openssl(`x509 -req -in ${name}.csr ${signing} -out ${name}.crt${more}`);
  } else {
    await openssl(`${request} -x509 -out ${name}.crt${extensions ? ` -addext ${extensions}` : ""}`);
  }
  const read = (extension: string) => Deno.readTextFileSync(folder.join(`${name}.${extension}`));
  return { cert: read("crt"), key: read("key") };
}

export const CLIENT = { signer: "ca", extensions: "extendedKeyUsage=clientAuth" };
export const LOOPBACK = { signer: "ca", extensions: "subjectAltName=IP:127.0.0.1" };
