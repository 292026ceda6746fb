import type { Cluster } from "../cluster/cluster.ts";
import { stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { answers, type Host } from "./api_server.ts";

// Not node-lifecycle: simulated nodes send no heartbeat, so it would declare them lost.
const CONTROLLERS = [
  "clusterrole-aggregation",
  "cronjob",
  "daemonset",
  "deployment",
  "disruption",
  "endpoint",
  "endpointslice",
  "garbagecollector",
  "job",
  "namespace",
  "persistentvolume-binder",
  "pv-protection",
  "pvc-protection",
  "replicaset",
  "replicationcontroller",
  "resourcequota",
  "serviceaccount",
  "statefulset",
  "ttl-after-finished",
];

const QPS = 500;
const BURST = 1000;

/** Starts the controller manager and the scheduler, and waits until both are at work. */
export async function startControllers(
  host: Host,
  cluster: Cluster,
  schedulerConfig: Fields,
  signal: AbortSignal,
): Promise<void> {
  const manager = host.run("kube-controller-manager", [
    "--kubeconfig=kubeconfig",
    "--leader-elect=false",
    "--secure-port=0",
    `--kube-api-qps=${QPS}`,
    `--kube-api-burst=${BURST}`,
    `--controllers=${CONTROLLERS.join(",")}`,
    // It creates this folder, by default under /usr.
    "--flex-volume-plugin-dir=volume-plugins",
  ]);
  const config = {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    ...schedulerConfig,
    clientConnection: {
      qps: QPS,
      burst: BURST,
      ...schedulerConfig.clientConnection,
      kubeconfig: "kubeconfig",
    },
    leaderElection: { leaderElect: false },
  };
  const configFile = host.workspace.write("scheduler.json", stringifyJson(config));
  const scheduler = host.run("kube-scheduler", [`--config=${configFile}`, "--secure-port=0"]);

  // Neither has a port to ask. The scheduler logs this once it has accepted its configuration.
  await scheduler.until(() => scheduler.log().includes("Starting Kubernetes Scheduler"), signal);
  const firstAccount = "/api/v1/namespaces/default/serviceaccounts/default";
  await manager.until(() => answers(cluster, firstAccount, signal), signal);
  scheduler.onCrash(host.onCrash);
  manager.onCrash(host.onCrash);
}
