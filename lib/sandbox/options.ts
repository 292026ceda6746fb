import type { Duration } from "../core/duration.ts";
import { checkOptions, LISTENER, type OptionRules, SIGNAL, TIMEOUT } from "../core/options.ts";
import { DNS_NAME, FLAG, list, MAP, map, TEXT } from "../core/rules.ts";

/** A simulated node. */
export interface SandboxNode {
  /** The name of the Node object. */
  name: string;
  /** Added to the usual labels for host name, operating system and architecture. */
  labels?: Record<string, string>;
  /**
   * What the scheduler may hand out. A resource that is left out keeps its default.
   * @default { cpu: "64", memory: "256Gi", "ephemeral-storage": "1Ti", pods: "1000" }
   */
  allocatable?: Record<string, string | number>;
}

/** Options of {@link startSandbox}. */
export interface SandboxOptions {
  /**
   * The nodes to start with. Node objects that are created later are simulated too.
   * @default [{ name: "node-1" }]
   */
  nodes?: readonly SandboxNode[];
  /**
   * A `KubeSchedulerConfiguration`. The sandbox fills in its connection and leader election.
   * @default the scheduler's own
   */
  schedulerConfig?: object;
  /**
   * Give each LoadBalancer Service and each Ingress an address, so that it becomes ready. No traffic
   * flows.
   * @default false
   */
  loadBalancers?: boolean;
  /**
   * `false` starts etcd and the API server alone: no controller, scheduler or node.
   * @default true
   */
  controllers?: boolean;
  /**
   * More flags for `kube-apiserver`. Paths in them must be absolute.
   * @default []
   */
  apiServerArgs?: readonly string[];
  /**
   * On SIGINT or SIGTERM, clean up and exit. Pass `false` to listen for them yourself.
   * @default true
   */
  handleSignals?: boolean;
  /**
   * Bounds the start, installation included, and each restart of the API server.
   * @default "10m"
   */
  timeout?: Duration;
  /** Ends the start with a `CancelledError`. It has no effect on a sandbox that is running. */
  signal?: AbortSignal;
  /** Hears of what takes time, such as an installation, and of trouble in the background. */
  onProgress?: (message: string) => void;
}

const OPTIONS: OptionRules<SandboxOptions> = {
  nodes: list(map({ name: DNS_NAME }, { required: ["name"] })),
  schedulerConfig: MAP,
  loadBalancers: FLAG,
  controllers: FLAG,
  apiServerArgs: list(TEXT),
  handleSignals: FLAG,
  timeout: TIMEOUT,
  signal: SIGNAL,
  onProgress: LISTENER,
};

export function checkSandboxOptions(options: SandboxOptions): void {
  checkOptions(options, OPTIONS, {
    check(given, problems): void {
      problems.unique(given.nodes ?? [], "name", "give each node its own");
      for (const option of ["nodes", "schedulerConfig", "loadBalancers"]) {
        if (given.controllers !== false || !given[option]) continue;
        problems.refuse([option], "it needs the controllers, which are off");
      }
    },
  });
}
