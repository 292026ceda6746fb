import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Cluster } from "../cluster/cluster.ts";
import { connect } from "../cluster/connect.ts";
import { FailedError } from "../core/errors.ts";
import { retry } from "../core/retry.ts";
import type { Program } from "./program.ts";
import type { Workspace } from "./workspace.ts";

// etcd has no authentication, so it listens on sockets in the private folder and not on a port.
// It wants them named like addresses, and a relative name is never too long for a socket.
const ETCD_SOCKET = "localhost:2379";
const ETCD_URL = `unix://${ETCD_SOCKET}`;
const ETCD_PEER_URL = "unix://localhost:2380";

/** What the programs of one sandbox share. */
export interface Host {
  workspace: Workspace;
  /** Starts one of the control plane's programs. */
  run(name: Component, args: readonly string[]): Program;
  onCrash(error: FailedError): void;
}

export type Component = "etcd" | "kube-apiserver" | "kube-controller-manager" | "kube-scheduler";

export async function startEtcd(host: Host, signal: AbortSignal): Promise<void> {
  const etcd = host.run("etcd", [
    "--data-dir=etcd",
    "--unsafe-no-fsync",
    // A lone member still waits for an election, and each heartbeat costs CPU time.
    "--heartbeat-interval=50",
    "--election-timeout=250",
    `--listen-client-urls=${ETCD_URL}`,
    `--advertise-client-urls=${ETCD_URL}`,
    `--listen-peer-urls=${ETCD_PEER_URL}`,
    `--initial-advertise-peer-urls=${ETCD_PEER_URL}`,
    `--initial-cluster=default=${ETCD_PEER_URL}`,
  ]);
  await etcd.until(() => existsSync(join(host.workspace.folder, ETCD_SOCKET)), signal);
  etcd.onCrash(host.onCrash);
}

/** The API server, and the administrator's kubeconfig for it. */
export class ApiServer {
  readonly kubeconfig: string;
  /** With no extension. The server makes its own, and writes the key after it. */
  readonly certificate: string;
  readonly #host: Host;
  readonly #extraArgs: readonly string[];
  readonly #token = crypto.randomUUID();
  #port = 0;
  readonly #portTaken = {
    matches: (error: unknown): boolean =>
      error instanceof FailedError && !!this.#program?.log().includes("address already in use"),
    attempts: 6,
  };
  #program?: Program;

  constructor(host: Host, extraArgs: readonly string[]) {
    this.#host = host;
    this.#extraArgs = extraArgs;
    this.kubeconfig = join(host.workspace.folder, "kubeconfig");
    this.certificate = join(host.workspace.folder, "certificates", "apiserver");
  }

  get url(): string {
    return `https://127.0.0.1:${this.#port}`;
  }

  async start(egress: object, signal: AbortSignal): Promise<void> {
    this.#host.workspace.write("tokens.csv", `${this.#token},admin,admin,system:masters\n`);
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    // The API server derives the public key from a SEC 1 file, but not from a PKCS #8 one.
    const pem = privateKey.export({ type: "sec1", format: "pem" });
    this.#host.workspace.write("accounts.key", pem.toString());
    this.#host.workspace.write("egress.json", JSON.stringify(egress));
    // Another process may take the port between our choosing it and the server's binding it.
    await retry(() => this.#launch(freePort(), signal), [this.#portTaken], { signal });
  }

  async restart(signal: AbortSignal): Promise<void> {
    await this.#program?.stop();
    await retry(() => this.#launch(this.#port, signal), [this.#portTaken], { signal });
  }

  async #launch(port: number, signal: AbortSignal): Promise<void> {
    this.#port = port;
    const { workspace, run, onCrash } = this.#host;
    const program = this.#program = run("kube-apiserver", [
      `--etcd-servers=${ETCD_URL}`,
      "--bind-address=127.0.0.1",
      `--secure-port=${this.#port}`,
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      "--cert-dir=certificates",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      "--service-account-issuer=https://kubernetes.default.svc",
      "--service-account-key-file=accounts.key",
      "--service-account-signing-key-file=accounts.key",
      "--service-cluster-ip-range=10.96.0.0/16",
      "--egress-selector-config-file=egress.json",
      // A node's host name would be looked up in DNS.
      "--kubelet-preferred-address-types=InternalIP",
      "--allow-privileged",
      // Nothing mounts an account's token, and nothing would lift a new node's not-ready taint.
      "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
      ...this.#extraArgs,
    ]);
    await program.until(() => existsSync(`${this.certificate}.key`), signal);
    const ca = await Deno.readTextFile(`${this.certificate}.crt`);
    workspace.write("kubeconfig", formatKubeconfig(this.url, ca, this.#token));

    await using cluster = await connect({ kubeconfig: this.kubeconfig });
    for (const path of ["/readyz", "/api/v1/namespaces/default"]) {
      await program.until(() => answers(cluster, path, signal), signal);
    }
    program.onCrash(onCrash);
  }
}

/** Whether a GET succeeds just now. */
export function answers(cluster: Cluster, path: string, signal: AbortSignal): Promise<boolean> {
  const reply = cluster.request(path, { retry: "never", timeout: "5s", signal });
  return reply.then(() => true, () => false);
}

function formatKubeconfig(server: string, ca: string, token: string): string {
  const name = "keelson-sandbox";
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": btoa(ca) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}
