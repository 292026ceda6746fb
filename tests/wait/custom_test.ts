import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { Fields, KubeObject } from "../../lib/core/object.ts";
import { readiness } from "../../lib/wait/readiness.ts";

function verdictOn(type: string, status?: Fields, spec: Fields = {}, metadata: Fields = {}) {
  const [kind = "", ...group] = type.split(".");
  const object: KubeObject = {
    apiVersion: `${group.join(".") || "example.com"}/v1`,
    kind,
    metadata: { name: "x", generation: 2, ...metadata },
    spec,
    status,
  };
  const { state, stuck, guessed } = readiness(object);
  return stuck ? "stuck" : guessed ? "guessed" : state;
}

/** Conditions written as `Type=Status/Reason@observedGeneration`. */
function has(text: string) {
  const conditions = text.split(" ").map((one) => {
    const [, type, status, reason, seen] = /^(.+)=(\w+)(?:\/(\w+))?(?:@(\d))?$/.exec(one)!;
    return { type, status, reason, observedGeneration: seen && Number(seen) };
  });
  return { conditions };
}

const WORDS = {
  ready: "Running,ACTIVE,Succeeded,green,InSync,ClusterRunning,Cluster in healthy state,Serving",
  progressing:
    "Pending,ScalingUp,ApplyingChanges,IN_PROGRESS,DEPLOYED_NOT_READY,yellow,OutOfSync," +
    "ClusterReconciling,Setting up primary,NotReconciled,unready,Incomplete",
  stuck:
    "Error,failed,Degraded,UpdateFailed,red,Invalid,Rejected,Abnormal,CrashLoopBackOff,Stuck,Evicted," +
    "ERROR: the store said that it can find no such key",
  guessed: "Blue,NoErrors,Suspended,Redirect,It will run again if the last attempt has failed",
};

for (const [expected, words] of Object.entries(WORDS)) {
  Deno.test(`the general rules take words such as ${words.split(",")[0]} for ${expected}`, () => {
    for (const field of ["phase", "state", "status", "health", "clusterState"]) {
      for (const word of words.split(",")) {
        assert.equal(verdictOn("Widget", { [field]: word }), expected, `${field}: ${word}`);
      }
    }
  });
}

const CONDITIONS = {
  ready: [
    "Synced=True",
    "Available=True Degraded=False Progressing=False",
    "Available=True Progressing=True/NewReplicaSetAvailable",
    "example.com/app-ready=True",
    "Deployed=True UpgradeAvailable=False BackupReady=False/NotConfigured",
    "Available=True@2 Initialized=True@1 SyncFailed=True@1",
    "Ready=True Degraded=True",
    "Ready=true",
  ],
  progressing: [
    ..."Synced Healthy Programmed DatabaseReady ACK.ResourceSynced".split(" ")
      .flatMap((type) => [`${type}=False`, `${type}=Unknown`]),
    "NotReady=True",
    "Available=True Progressing=True",
    "Available=True RollingUpdate=True",
    "Accepted=True@2 Programmed=True@1",
    "Stalled=True@1",
    "Promoted=Unknown/Progressing",
  ],
  stuck: [
    ..."FetchFailed SpecError NodeDegraded InvalidSpec ErrorOccurred Failed".split(" ")
      .map((type) => `Available=True ${type}=True`),
    ..."Accepted Admitted ResolvedRefs".split(" ").map((type) => `${type}=False`),
    "Available=True Progressing=False/ProgressDeadlineExceeded",
    "Advertised=False/AdvertiseError",
    "Ready=True Synced=False",
    "Active=False/FlavorNotFound",
    "Active=False/ClusterQueueDoesNotExist",
  ],
  failed: ["Ready=False Stalled=True"],
  guessed: [
    "Degraded=False",
    "NoErrors=True",
    "Paused=False/AnnotationNotFound",
    "Active=False/Idle",
  ],
};

for (const [expected, cases] of Object.entries(CONDITIONS)) {
  Deno.test(`the general rules take conditions such as ${cases[0]} for ${expected}`, () => {
    for (const text of cases) assert.equal(verdictOn("Widget", has(text)), expected, text);
  });
}

const ROLLOUT = "Rollout.argoproj.io";
const APP = "Application.argoproj.io";
const CONFIG = "DeploymentConfig.apps.openshift.io";
const ROUTE = "HTTPRoute.gateway.networking.k8s.io";
const GATEWAY = "Gateway.gateway.networking.k8s.io";
const SUBSCRIPTION = "Subscription.operators.coreos.com";
const one = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const rolledOut = has("Progressing=True/NewReplicationControllerAvailable");
const parent = (name: string, text: string, controllerName = "a") => ({
  parentRef: { name },
  controllerName,
  ...has(text),
});
const parents = (...names: string[]) => ({ parentRefs: names.map((name) => ({ name })) });
const app = (health: string, sync: string) => ({
  health: { status: health },
  sync: { status: sync },
});

// deno-fmt-ignore
const CASES: [expected: string, ...Parameters<typeof verdictOn>][] = [
  ["progressing", "Widget", { conditions: [], url: "" }],
  ["guessed", "Widget", { observedGeneration: 2 }],
  ["failed", "Widget", { phase: "Failed" }],
  ["progressing", "Widget", { phase: "Unknown" }],
  ["guessed", "Widget", { replicationStatus: "Unknown" }],
  ...["ready", "readyToUse", "healthy", "valid"].flatMap((flag): typeof CASES =>
    [["progressing", "Widget", { [flag]: false }], ["ready", "Widget", { [flag]: true }]]),
  ...["parents", "listeners", "ingress"].map((list): typeof CASES[0] =>
    ["stuck", "Widget", { [list]: [has("Accepted=True"), has("Accepted=False")] }]),
  ["ready", "Widget", { conditions: [{ type: "Ready", status: true }] }],
  ["stuck", "Widget", { error: { message: "no disk" } }],
  ["stuck", "Widget", { sync: { state: "Error" } }],
  ["ready", "Widget", { phase: "Running", steps: { first: { phase: "Failed" } }, error: "" }],
  ["guessed", "Widget", { lastBackup: { state: "Failed" }, history: [has("Failed=True")], desiredState: "Pending" }],
  ["progressing", "Widget", { phase: "Running", replicas: 2, readyReplicas: 2 }, { replicas: 3 }],
  ["progressing", "Widget", { replicas: 2, availableReplicas: 1 }],
  ["progressing", "Widget", { replicas: 2, updatedReplicas: 2 }],
  ["progressing", "Widget", { readyReplicas: 2, updatedReplicas: 1 }, { replicas: 2 }],
  ["ready", "Widget", { readyReplicas: 2, updatedReplicas: 1 }, { replicas: 2, updateStrategy: { partition: 1 } }],
  ["progressing", "Widget", { replicas: 1 }, { replicas: 3 }],
  ["guessed", "Widget", { replicas: 3 }, { replicas: 3 }],
  ["progressing", "Widget", { desiredReplicas: 3, currentReplicas: 1 }],
  ["progressing", "Widget", { replicas: 3, readyReplicas: 3, unavailableReplicas: 1 }],
  ["ready", "Widget", { readyReplicas: 0 }, { replicas: 0 }],
  ["progressing", "Widget", { expectedNodes: 2, availableNodes: 1 }],
  ["progressing", "Widget", { desiredNumberScheduled: 2, numberReady: 1 }],
  ["progressing", "Widget", { tasksReady: "1/3" }],
  ["progressing", "Widget", { instances: [one, { replicas: 3, readyReplicas: 1 }] }],
  ["progressing", "Widget", { ...has("RepoReady=True"), instances: [{ replicas: 3, updatedReplicas: 3 }] }],
  ["ready", "Widget", { phase: "Running", pools: [{ replicas: 3, readyReplicas: 1 }] }],
  ["progressing", "Widget", { agent: { desired: 3, ready: 1 } }],
  ["ready", "Widget", { postgres: { size: 3, ready: 3 } }],
  ["stuck", "Widget", { connectionState: { lastObservedState: "TRANSIENT_FAILURE" } }],
  ["progressing", "TrainJob", has("Created=True")],
  ["progressing", "TrainJob", has("Created=True Running=True")],
  ["ready", "TrainJob", has("Created=True Complete=True")],
  ["guessed", "Widget", has("Running=True")],
  ["ready", "TaskRun", { ...has("Succeeded=True"), retriesStatus: [has("Succeeded=False/Failed")] }],
  ["failed", "TaskRun", { ...has("Succeeded=False/CouldntGetTask"), completionTime: "2026-01-01T00:00:00Z" }],
  ["progressing", "TaskRun", has("Succeeded=False/CouldntGetTask")],
  ["progressing", "Backup", { phase: "Running" }],
  ["progressing", "TrainingJob", { state: "Submitted" }],
  ["ready", "CronBackup", { phase: "Running" }],
  ["failed", "Backup", { phase: "PartiallyFailed" }],
  ["ready", "Backup", { phase: "Completed", ...has("Verified=False/VerifyFailed") }],
  ["failed", "PipelineRun", has("Succeeded=False/Failed")],
  ["progressing", "PipelineRun", has("Succeeded=Unknown/Running")],
  ["failed", "TrainingJob", has("Failed=True")],

  ["ready", "ServiceMonitor.monitoring.coreos.com"],
  ["progressing", "Prometheus.monitoring.coreos.com"],
  ["ready", "VirtualService.networking.istio.io", { observedGeneration: "1" }],
  ["ready", "CronWorkflow.argoproj.io"],
  ["stuck", "CronWorkflow.argoproj.io", has("SpecError=True")],
  ["ready", "HelmRepository.source.toolkit.fluxcd.io", { observedGeneration: -1 }, { type: "oci" }],
  ["progressing", "HelmRepository.source.toolkit.fluxcd.io", { observedGeneration: -1 }],
  ["progressing", "Alert.notification.toolkit.fluxcd.io", has("Ready=False")],
  ["ready", "ProviderConfig.aws.upbound.io"],
  ["ready", "NetworkPolicy.networking.k8s.io"],
  ["ready", "HorizontalPodAutoscaler.autoscaling", has("ScalingActive=False/FailedGetResourceMetric")],

  ["ready", ROLLOUT, { ...one, phase: "Healthy", observedGeneration: "2" }],
  ["progressing", ROLLOUT, { ...one, phase: "Healthy", observedGeneration: "1" }],
  ["progressing", ROLLOUT, { ...one, phase: "Healthy", workloadObservedGeneration: "1" }, {}, { annotations: { "rollout.argoproj.io/workload-generation": "2" } }],
  ["progressing", ROLLOUT, { ...one, phase: "Paused" }],
  ["stuck", ROLLOUT, { ...one, phase: "Degraded" }],
  ["failed", ROLLOUT, { ...one, phase: "Degraded", abort: true }],
  ["ready", ROLLOUT, one],
  ["progressing", ROLLOUT, { ...one, replicas: 2 }],
  ["ready", APP, app("Healthy", "OutOfSync")],
  ["progressing", APP, app("Healthy", "OutOfSync"), { syncPolicy: { automated: {} } }],
  ["stuck", APP, app("Degraded", "Synced")],
  ["ready", CONFIG, { ...one, ...rolledOut }],
  ["progressing", CONFIG, { ...one, ...rolledOut }, { replicas: 2 }],
  ["progressing", CONFIG, { unavailableReplicas: 1, ...rolledOut }],
  ["progressing", CONFIG, { ...one, ...has("Progressing=True/ReplicationControllerUpdated") }],
  ["failed", CONFIG, { ...one, ...has("Progressing=False/ProgressDeadlineExceeded") }],
  ["progressing", GATEWAY],
  ["progressing", GATEWAY, has("Accepted=True@2")],
  ["ready", GATEWAY, has("Accepted=True@2 Programmed=True@2")],
  ["stuck", GATEWAY, { ...has("Programmed=True@2"), listeners: [has("Conflicted=True@2")] }],
  ["ready", ROUTE, { parents: [parent("a", "Accepted=True@2"), parent("old", "Accepted=False@1")] }, parents("a")],
  ["progressing", ROUTE, { parents: [parent("a", "Accepted=True@2"), parent("b", "Accepted=True@1", "b")] }, parents("a", "b")],
  ["progressing", ROUTE, { parents: [parent("a", "Accepted=True@2")] }, parents("a", "b")],
  ["progressing", ROUTE, { parents: [parent("a", "ResolvedRefs=True@2")] }, parents("a")],
  ["stuck", ROUTE, { parents: [parent("a", "Accepted=True ResolvedRefs=False")] }, parents("a")],
  ["ready", SUBSCRIPTION, { installedCSV: "a.v1", state: "AtLatestKnown", ...has("CatalogSourcesUnhealthy=True") }],
  ["progressing", SUBSCRIPTION, { installedCSV: "a.v1", state: "UpgradePending" }],
  ["ready", SUBSCRIPTION, { installedCSV: "a.v1", ...has("InstallPlanPending=True/RequiresApproval") }],
  ["stuck", SUBSCRIPTION, has("InstallPlanPending=True/RequiresApproval")],
  ["stuck", SUBSCRIPTION, has("ResolutionFailed=True")],
  ["stuck", "ClusterServiceVersion.operators.coreos.com", { phase: "Failed" }],
  ["progressing", "VolumeSnapshot.snapshot.storage.k8s.io", { boundVolumeSnapshotContentName: "a" }],
  ["progressing", "ScaledObject.keda.sh", has("Active=True")],
  ["stuck", "Database.postgresql.cnpg.io", { applied: false, message: 'ERROR: role "a" does not exist' }],
  ["progressing", "Database.postgresql.cnpg.io", { applied: false }],
  ["ready", "Database.postgresql.cnpg.io", { applied: true }],
  ["failed", "VirtualMachineSnapshot.snapshot.kubevirt.io", { phase: "Failed", readyToUse: false, ...has("Ready=False Progressing=False") }],
  ["progressing", "VirtualMachineSnapshot.snapshot.kubevirt.io", { phase: "InProgress", ...has("Ready=False") }],
  ["failed", "VirtualMachineClone.clone.kubevirt.io", { phase: "Failed", ...has("Ready=False") }],
  ...([["ready", false], ["progressing", true], ["progressing", undefined]] as const).map(([expected, enabled]): typeof CASES[0] =>
    [expected, "Application.argoproj.io", { health: { status: "Healthy" }, sync: { status: "OutOfSync" } }, { syncPolicy: { automated: { enabled } } }]),

  ...([
    ["ready", "RerunOnFailure", { printableStatus: "Stopped", runStrategy: "RerunOnFailure" }],
    ["ready", "RerunOnFailure", { printableStatus: "WaitingForVolumeBinding", runStrategy: "RerunOnFailure" }],
    ["progressing", "RerunOnFailure", { printableStatus: "Stopped" }],
    ["progressing", "RerunOnFailure", { printableStatus: "Stopped", runStrategy: "Halted" }],
    ["progressing", "RerunOnFailure", { printableStatus: "Stopped", runStrategy: "RerunOnFailure", stateChangeRequests: [{ action: "Start" }] }],
    ["progressing", "RerunOnFailure", { printableStatus: "Stopped", runStrategy: "RerunOnFailure", created: true }],
    ["progressing", "Always", { printableStatus: "Stopped", runStrategy: "Always" }],
    ["ready", "Halted", { printableStatus: "Provisioning" }],
    ["progressing", "Halted", { printableStatus: "Provisioning", created: true }],
    ["stuck", "Halted", { printableStatus: "DataVolumeError" }],
  ] as const).map(([expected, runStrategy, status]): typeof CASES[0] =>
    [expected, "VirtualMachine.kubevirt.io", status, { runStrategy }]),
];

Deno.test("readiness judges fields, counts, runs, configuration and the kinds of the table", () => {
  for (const [expected, ...object] of CASES) {
    assert.equal(verdictOn(...object), expected, JSON.stringify(object));
  }
});

Deno.test("readiness of a custom kind says where the trouble is, in one line", () => {
  const status = { listeners: [{}, has("Accepted=False/PortInUse")], "a\nb": { state: "Ready" } };
  assert.equal(
    readiness({ apiVersion: "example.com/v1", kind: "Widget", status }).reason,
    "listeners[1]: Accepted=False (PortInUse)",
  );
});

Deno.test("the rules for custom kinds take a status of any shape", () => {
  const key = fc.constantFrom(
    ..."conditions type status reason phase health sync parents parentRef parentRefs error ready"
      .split(" "),
    ..."readyReplicas replicas updateStrategy observedGeneration installedCSV toString a\nb"
      .split(" "),
  );
  const leaf = fc.constantFrom<unknown>(null, 1, 2n ** 60n, true, "True", "Ready", "a\nFailed", "");
  const { fields } = fc.letrec((tie) => ({
    fields: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
    value: fc.oneof({ maxDepth: 3 }, leaf, tie("fields"), fc.array(tie("value"), { maxLength: 2 })),
  }));
  const types = fc.constantFrom(...new Set(CASES.map(([, type]) => type)));
  fc.assert(
    fc.property(types, fields, fields, (type, status, spec) => {
      const [kind = "", ...group] = type.split(".");
      const apiVersion = `${group.join(".") || "example.com"}/v1`;
      const { state, reason, stuck, guessed } = readiness({ apiVersion, kind, spec, status });
      assert.match(reason, /^.+$/);
      assert.ok((!stuck || state === "progressing") && (!guessed || state === "ready"));
    }),
    { seed: 14, numRuns: 5000 },
  );
});
