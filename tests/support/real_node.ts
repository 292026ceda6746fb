import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { type Cluster, connect, type Fields, type Manifest } from "../../mod.ts";
import { eventually } from "./eventually.ts";
import { ROOT, scriptArgs } from "./process.ts";
import { relayTo } from "./real_node_relay.ts";
import { TestSandbox } from "./sandbox.ts";
import { tempFolder } from "./temp.ts";

export const BUSYBOX = "localhost/busybox:1";
/** busybox, and the Deno that runs the tests as `/bin/deno`. */
export const DENO_IMAGE = "localhost/deno:1";
/** busybox, with dash as `sh`, and GNU's `tar` and file utilities. */
export const GNU_IMAGE = "localhost/gnu:1";
export const REAL_NODE_SCRIPT = join(ROOT, "tests/support/real_node.sh");

/** Why there can be no real node on this machine, if so. */
export const NO_REAL_NODE = findObstacle();

function findObstacle(): string | undefined {
  const works = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;
  if (Deno.build.os !== "linux" || Deno.uid() !== 0) return "a real kubelet needs Linux and root";
  if (!works("unshare", "--mount", "--net", "true")) return "root may not create namespaces here";
  if (!works("apt-get", "--version")) return "containerd and busybox are installed with apt-get";
}

/** A cluster whose one node, `node-1`, runs real containers. It has the sandbox's helpers. */
class RealNode extends TestSandbox {
  readonly #cleanup = new AsyncDisposableStack();
  #running;
  #cluster?: Cluster;
  #started?: Promise<void>;

  /** Starts it on the first call. */
  override start(): Promise<void> {
    return this.#started ??= this.#launch();
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.#cleanup.disposeAsync();
  }

  override get running() {
    return this.#running ?? assert.fail("The real node runs only inside realNodeTest");
  }

  override get cluster(): Cluster {
    return this.#cluster ?? assert.fail("The real node runs only inside realNodeTest");
  }

  /** A pod is refused until its namespace has the default account. */
  override async namespace(): Promise<Cluster> {
    const cluster = await super.namespace();
    for (const name of ["serviceaccounts/default", "configmaps/kube-root-ca.crt"]) {
      await eventually(() => cluster.request(`/api/v1/namespaces/${cluster.namespace}/${name}`));
    }
    return cluster;
  }

  async #launch(): Promise<void> {
    const folder = this.#cleanup.use(tempFolder());
    const relay = scriptArgs(join(ROOT, "tests/support/real_node_relay.ts"));
    const child = spawn("bash", [REAL_NODE_SCRIPT, Deno.execPath(), ...relay, folder.path], {
      env: { ...Deno.env.toObject(), DENO_BINARY: Deno.execPath() },
      stdio: ["pipe", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    this.#cleanup.defer(async () => {
      child.stdin.destroy();
      await exited;
    });
    const [kubectl] = await Promise.race([
      once(createInterface(child.stdout), "line"),
      exited.then(([code]) => assert.fail(`The real node ended with code ${code}`)),
    ]);

    const front = relayTo({ path: folder.join("socket") });
    await once(front.listen(0, "127.0.0.1"), "listening");
    this.#cleanup.defer(() => void front.close());
    const server = `https://127.0.0.1:${(front.address() as AddressInfo).port}`;
    const config = JSON.parse(await Deno.readTextFile(folder.join("kubeconfig")));
    config.clusters[0].cluster.server = server;
    const kubeconfig = folder.write("kubeconfig", JSON.stringify(config));
    this.#running = { kubeconfig, server, binaries: dirname(kubectl) };
    this.#cluster = this.#cleanup.use(await connect({ kubeconfig }));
  }
}

/** Shared by all the modules of one test file, and started by the first test that runs. */
export const node = new RealNode();
Deno.test.afterAll(() => node.stop());

/** A test that uses `node`. With `KEELSON_REQUIRE_REAL_NODE` set it fails where it would be ignored. */
export function realNodeTest(name: string, test: (t: Deno.TestContext) => Promise<void>): void {
  const ignore = NO_REAL_NODE !== undefined && !Deno.env.get("KEELSON_REQUIRE_REAL_NODE");
  Deno.test(ignore ? `${name} (${NO_REAL_NODE})` : name, { ignore }, async (t) => {
    assert.equal(NO_REAL_NODE, undefined, NO_REAL_NODE);
    await node.start();
    await test(t);
  });
}

/** A pod template whose container `main` runs a shell script, or idles, and stops at once. */
export function busyboxTemplate(name: string, script?: string, spec: Fields = {}): Fields {
  const command = script === undefined ? undefined : ["sh", "-c", script];
  return {
    metadata: { labels: { app: name } },
    spec: {
      terminationGracePeriodSeconds: 1,
      containers: [{ name: "main", image: BUSYBOX, command }],
      ...spec,
    },
  };
}

export function busyboxPod(name: string, script?: string, spec?: Fields): Manifest {
  const { metadata, ...template } = busyboxTemplate(name, script, spec);
  return { apiVersion: "v1", kind: "Pod", metadata: { name, ...metadata }, ...template };
}
