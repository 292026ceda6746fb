import { type Cluster, connect, type ConnectOptions, get, type KeelsonEvent } from "../../mod.ts";
import { bareEnv, type Output, ROOT, scriptArgs } from "../support/process.ts";
import { type Intercept, type ProxiedRequest, startProxy } from "../support/proxy.ts";
import type { TestSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { eventually } from "../support/eventually.ts";
import assert from "node:assert/strict";

export const leasesOf = ({ namespace }: Cluster) =>
  `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;

export const isLease = ({ path }: ProxiedRequest) => path.includes("/leases");

export async function leaseSpec(cluster: Cluster, name = "job") {
  return (await get(cluster, `lease/${name}`))?.spec;
}

/** The record of a holder that never renews it. */
export async function plantLease(cluster: Cluster, spec: object, name = "job") {
  await cluster.request(leasesOf(cluster), { method: "POST", body: { metadata: { name }, spec } });
}

export async function stealLease(cluster: Cluster, name = "job") {
  await cluster.request(`${leasesOf(cluster)}/${name}`, {
    method: "PATCH",
    contentType: "application/merge-patch+json",
    body: { spec: { holderIdentity: "thief" } },
  });
}

export function fired(signal: AbortSignal) {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(signal.reason);
    signal.addEventListener("abort", () => resolve(signal.reason));
  });
}

export function warningsTo(messages: string[]) {
  return (event: KeelsonEvent) => void (event.type === "warning" && messages.push(event.message));
}

/** A fresh namespace, seen directly (`admin`) and through a proxy (`cluster`). */
export async function throughProxy(
  sandbox: TestSandbox,
  intercept?: Intercept,
  options?: ConnectOptions,
) {
  const admin = await sandbox.namespace();
  const proxy = await startProxy(sandbox, { intercept });
  const { namespace } = admin;
  const cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace, ...options });
  return {
    admin,
    proxy,
    cluster,
    async [Symbol.asyncDispose]() {
      cluster[Symbol.dispose]();
      await proxy[Symbol.asyncDispose]();
    },
  };
}

/** A running script, whose standard input stays open unless `stdin` is given. */
export function startScript(
  script: string,
  args: string[],
  kubeconfig: string,
  { stdin, denoFlags = [] }: { stdin?: string; denoFlags?: string[] } = {},
) {
  const home = tempFolder();
  const child = new Deno.Command(Deno.execPath(), {
    args: [...scriptArgs(script).toSpliced(1, 0, ...denoFlags), ...args],
    cwd: ROOT,
    clearEnv: true,
    env: bareEnv(home.path, { KUBECONFIG: kubeconfig }),
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const input = child.stdin.getWriter();
  const send = (text: string) => input.write(new TextEncoder().encode(text));
  if (stdin !== undefined) send(stdin).then(() => input.close()).catch(() => {});
  const text = { stdout: "", stderr: "" };
  const collect = async (name: keyof typeof text) => {
    for await (const piece of child[name].pipeThrough(new TextDecoderStream())) text[name] += piece;
  };
  let running = true;
  const ended = Promise.all([child.status, collect("stdout"), collect("stderr")])
    .then(([{ code }]): Output => ({ code, ...text })).finally(() => running = false);
  return {
    ended,
    send,
    kill: (signal: Deno.Signal) => child.kill(signal),
    printed: (pattern: RegExp) =>
      eventually(() => assert.match(text.stdout + text.stderr, pattern)),
    async [Symbol.asyncDispose]() {
      if (running) child.kill("SIGKILL");
      await ended;
      await input.close().catch(() => {});
      home[Symbol.dispose]();
    },
  };
}
