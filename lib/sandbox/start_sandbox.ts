import { dirname } from "node:path";
import { connect } from "../cluster/connect.ts";
import { Deadline, throwIfAborted } from "../core/deadline.ts";
import { KeelsonError } from "../core/errors.ts";
import { checkRuntime } from "../core/runtime.ts";
import { ApiServer, type Component, type Host, startEtcd } from "./api_server.ts";
import { findBinaries } from "./binaries.ts";
import { startControllers } from "./controllers.ts";
import { EGRESS_ENV, startEgressProxy } from "./egress.ts";
import { buildNode } from "./node.ts";
import { checkSandboxOptions, type SandboxOptions } from "./options.ts";
import { Simulator } from "./simulator.ts";
import { STORAGE_CLASS } from "./storage.ts";
import { Workspace } from "./workspace.ts";

/** A running control plane, from {@link startSandbox}. Disposing of it stops it. */
export interface Sandbox extends AsyncDisposable {
  /** The path of an administrator's kubeconfig, for `connect` or kubectl. */
  readonly kubeconfig: string;
  /** The URL of the API server. */
  readonly server: string;
  /** The folder that `kube-apiserver` came from. Its `kubectl` is of the same version. */
  readonly binaries: string;
  /** Kills the API server, starts it again on the same port with the same data, and waits for it. */
  restartApiServer(): Promise<void>;
  /** Ends every process and removes every file. It may be called more than once. */
  stop(): Promise<void>;
}

// Collecting garbage less often takes about a quarter off the CPU time of a start.
const GO_GC_ENV = { GOGC: "400", GOMEMLIMIT: "2GiB" };
const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;

/**
 * Starts a throw-away control plane on loopback: the real etcd, API server, controller manager and
 * scheduler, with simulated nodes that report pods as running. No container runs.
 *
 * The programs come from `KUBEBUILDER_ASSETS` or `PATH`, or else are installed into the user's
 * cache with micromamba, mamba or conda. Nothing outlives this process, however it ends.
 *
 * @param options The nodes, the scheduler's configuration and the like.
 * @returns The sandbox, ready for requests.
 * @throws {InputError} If an option is wrong.
 * @throws {FailedError} If a program ends while starting. The message quotes its log.
 * @throws {KeelsonError} If the programs can be neither found nor installed.
 *
 * @example Two nodes in different zones
 * ```ts ignore
 * import assert from "node:assert/strict";
 * import { connect, list } from "@keelson/keelson";
 * import { startSandbox } from "@keelson/keelson/sandbox";
 *
 * const nodes = ["a", "b"].map((zone) => ({ name: `node-${zone}`, labels: { zone } }));
 * await using sandbox = await startSandbox({ nodes });
 * await using cluster = await connect({ kubeconfig: sandbox.kubeconfig });
 * assert.equal((await list(cluster, "nodes")).length, 2);
 * ```
 */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  checkRuntime();
  checkSandboxOptions(options);
  if (Deno.build.os === "windows") {
    throw new KeelsonError("The sandbox needs Linux or macOS: on Windows, run it in WSL");
  }
  const { controllers = true, handleSignals = true, timeout = "10m", onProgress } = options;
  using deadline = new Deadline(timeout, options.signal);
  const { signal } = deadline;
  throwIfAborted(signal);

  await using cleanup = new AsyncDisposableStack();
  if (handleSignals) exitOnSignals(cleanup);
  const components: Component[] = ["etcd", "kube-apiserver"];
  if (controllers) components.push("kube-controller-manager", "kube-scheduler");
  const paths = await findBinaries(components, { signal, onProgress });

  const workspace = cleanup.use(new Workspace({ prefix: "keelson-sandbox-" }));
  // The user's KUBECONFIG, ETCD_* and proxy settings must not reach the programs.
  const env = {
    ...EGRESS_ENV,
    ...GO_GC_ENV,
    HOME: workspace.folder,
    ETCD_UNSUPPORTED_ARCH: "arm64",
  };
  const host: Host = {
    workspace,
    run: (name, args) => workspace.run(paths[name], args, { clearEnv: true, env }),
    onCrash: (error) => onProgress?.(error.message),
  };
  await startEtcd(host, signal);
  const apiServer = new ApiServer(host, options.apiServerArgs ?? []);
  const egress = cleanup.use(await startEgressProxy(apiServer.certificate));
  await apiServer.start(egress.config, signal);

  let simulator: Simulator | undefined;
  if (controllers) {
    const cluster = cleanup.use(await connect({ kubeconfig: apiServer.kubeconfig }));
    for (const node of options.nodes ?? [{ name: "node-1" }]) {
      await cluster.request("/api/v1/nodes", { method: "POST", body: buildNode(node), signal });
    }
    const creation = { method: "POST", body: STORAGE_CLASS, signal } as const;
    await cluster.request("/apis/storage.k8s.io/v1/storageclasses", creation);
    simulator = cleanup.use(new Simulator(cluster, options));
    simulator.start();
    await startControllers(host, cluster, options.schedulerConfig ?? {}, signal);
  }

  const lifetime = cleanup.use(new Deadline(Infinity));
  const restart = async (): Promise<void> => {
    if (lifetime.signal.aborted) throw new KeelsonError("Cannot restart a sandbox that is stopped");
    using deadline = new Deadline(timeout, lifetime.signal);
    // Paused, so that it does not sit out a backoff once the server is back.
    await simulator?.[Symbol.asyncDispose]();
    await apiServer.restart(deadline.signal);
    simulator?.start();
  };
  const running = cleanup.move();
  let restarting: Promise<void> | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => stopping ??= running.disposeAsync();
  return {
    kubeconfig: apiServer.kubeconfig,
    server: apiServer.url,
    binaries: dirname(paths["kube-apiserver"]),
    restartApiServer: () => restarting ??= restart().finally(() => restarting = undefined),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** Exiting, unlike dying of the signal, lets each workspace clean up before the process is gone. */
function exitOnSignals(cleanup: AsyncDisposableStack): void {
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const exit = (): never => Deno.exit(EXIT_CODES[signal]);
    Deno.addSignalListener(signal, exit);
    cleanup.defer(() => Deno.removeSignalListener(signal, exit));
  }
}
