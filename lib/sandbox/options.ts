import type { Duration } from "../core/duration.ts";
import { throwIfProblems } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import { isDnsSubdomain } from "../core/names.ts";
import { checkOptions } from "../core/options.ts";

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

export function checkSandboxOptions(options: SandboxOptions): void {
  const known = ["nodes", "schedulerConfig", "apiServerArgs", "timeout", "signal", "onProgress"];
  checkOptions(options, known, ["controllers", "handleSignals"]);
  const { nodes, schedulerConfig, apiServerArgs = [] } = options;
  const messages = nodes === undefined ? [] : nodeProblems(nodes);
  if (schedulerConfig !== undefined && !isFields(schedulerConfig)) {
    messages.push("The option schedulerConfig must be a KubeSchedulerConfiguration object");
  }
  if (!Array.isArray(apiServerArgs) || apiServerArgs.some((arg) => typeof arg !== "string")) {
    messages.push("The option apiServerArgs must be a list of strings");
  }
  if (options.controllers === false && (nodes || schedulerConfig)) {
    messages.push("The options nodes and schedulerConfig need the controllers, which are off");
  }
  throwIfProblems(messages.map((message) => ({ message })));
}

function nodeProblems(nodes: readonly SandboxNode[]): string[] {
  if (!Array.isArray(nodes) || !nodes.every(isFields)) {
    return ['The option nodes must be a list such as [{ name: "node-1" }]'];
  }
  return nodes.flatMap(({ name }, index) => {
    if (typeof name !== "string" || !isDnsSubdomain(name)) {
      return `Cannot name a node "${name}": use lower-case letters, digits, "-" and "."`;
    }
    const isRepeat = nodes.findIndex((node) => node.name === name) < index;
    return isRepeat ? `The node "${name}" is given twice` : [];
  });
}
