import type { Fields } from "../../lib/core/object.ts";
import {
  appOf,
  container,
  deployment,
  env,
  object,
  podOf,
  podTemplate,
  running,
  workload,
} from "../merge/fixtures.ts";
import type { Case } from "./differential_cases.ts";

const names = (items: Fields[] = []) => items.map(({ name }) => name);
const inPod = (spec: Fields) => ({ spec: { template: { spec } } });
const inApp = (fields: Fields) => inPod({ containers: [{ name: "app", ...fields }] });
const envOf = (live: Fields) => appOf(live).env;

const upgraded = { containers: [container({ image: "app:2" })] };
export const SIDECAR = inPod({ containers: [{ name: "sidecar", image: "sidecar:1" }] });
const images = (live: Fields) => podOf(live).containers.map(({ image }: Fields) => image).sort();
const cronJob = (pod: Fields = {}) =>
  object("batch/v1", "CronJob", {
    spec: {
      schedule: "@daily",
      jobTemplate: { spec: { template: podTemplate({ restartPolicy: "Never", ...pod }) } },
    },
  });

const probed = (livenessProbe: Fields) => running({ livenessProbe });
const handlers = (live: Fields) =>
  ["httpGet", "tcpSocket"].filter((name) => name in appOf(live).livenessProbe);
const volume = (source: Fields) => deployment({ volumes: [{ name: "v", ...source }] });
const sources = (live: Fields) => Object.keys(podOf(live).volumes[0]).sort();
const annotated = (annotations?: Fields) =>
  deployment({}, { template: podTemplate({}, annotations && { annotations }) });

export const POD_CASES: Record<string, Case> = {
  "keeps a foreign sidecar in a CronJob": {
    first: cronJob(),
    foreign: { spec: { jobTemplate: SIDECAR } },
    second: cronJob(upgraded),
    look: images,
    expected: ["app:2", "sidecar:1"],
    kubectl: "right",
  },
  ...Object.fromEntries(
    ["ReplicaSet", "StatefulSet", "DaemonSet"].map((kind) => [
      `keeps a foreign sidecar in a ${kind}`,
      {
        first: workload(kind),
        foreign: SIDECAR,
        second: workload(kind, upgraded),
        look: images,
        expected: ["app:2", "sidecar:1"],
        kubectl: "right",
      } satisfies Case,
    ]),
  ),
  "keeps a foreign variable when env is first applied": {
    first: deployment(),
    foreign: inApp({ env: env("F=1") }),
    second: running({ env: env("A=1") }),
    look: envOf,
    expected: env("A=1 F=1"),
    kubectl: "right",
  },
  "merges into a foreign item once it is desired": {
    first: deployment(),
    foreign: inPod({ containers: [{ name: "sidecar", image: "sidecar:1", args: ["-v"] }] }),
    second: deployment({ containers: [container(), { name: "sidecar", image: "sidecar:2" }] }),
    look: (live) => [podOf(live).containers[1].image, podOf(live).containers[1].args],
    expected: ["sidecar:2", ["-v"]],
    kubectl: "right",
  },
  "leaves a foreign item ahead of its own": {
    first: deployment(),
    foreign: SIDECAR,
    second: deployment(upgraded),
    look: (live) => names(podOf(live).containers),
    expected: ["sidecar", "app"],
    kubectl: "right",
  },
  "keeps a repeated variable": {
    first: running({ env: env("A=1 B=$(A) A=2") }),
    look: envOf,
    expected: env("A=1 B=$(A) A=2"),
    kubectl: "right",
  },
  "removes one of a repeated variable": {
    first: running({ env: env("A=1 B=$(A) A=2") }),
    second: running({ env: env("A=1 B=$(A)") }),
    look: envOf,
    expected: env("A=1 B=$(A)"),
    kubectl: "wrong",
  },
  "accepts quantities that the server rewrites": {
    first: running({ resources: { limits: { cpu: 0.5, memory: "1024Mi" } } }),
    look: (live) => [appOf(live).resources.limits, live.metadata.generation],
    expected: [{ cpu: "500m", memory: "1Gi" }, 1],
    kubectl: "right",
  },
  "accepts empty values that the server omits": {
    first: {
      ...deployment({ containers: [container({ env: [] })], nodeSelector: {}, hostNetwork: false }),
      metadata: { name: "web", creationTimestamp: null },
      status: {},
    },
    look: (live) => [envOf(live), podOf(live).nodeSelector, podOf(live).hostNetwork],
    expected: [undefined, undefined, undefined],
    kubectl: "right",
  },
  "clears foreign args with an empty list": {
    first: deployment(),
    foreign: inApp({ args: ["-v"] }),
    second: running({ args: [] }),
    look: (live) => appOf(live).args,
    expected: undefined,
    kubectl: "right",
  },
  "switches the default strategy to Recreate": {
    first: deployment(),
    second: deployment({}, { strategy: { type: "Recreate" } }),
    look: (live) => live.spec.strategy,
    expected: { type: "Recreate" },
    kubectl: "right",
  },
  "switches the default update strategy to OnDelete": {
    first: workload("StatefulSet"),
    second: workload("StatefulSet", {}, { updateStrategy: { type: "OnDelete" } }),
    look: (live) => live.spec.updateStrategy,
    expected: { type: "OnDelete" },
    kubectl: "wrong",
  },
  "switches its own probe handler": {
    first: probed({ httpGet: { port: 80 } }),
    second: probed({ tcpSocket: { port: 80 } }),
    look: handlers,
    expected: ["tcpSocket"],
    kubectl: "right",
  },
  "switches its own volume source": {
    first: volume({ emptyDir: {} }),
    second: volume({ configMap: { name: "c" } }),
    look: sources,
    expected: ["configMap", "name"],
    kubectl: "right",
  },
  "switches a volume source that it never applied": {
    first: volume({}),
    second: volume({ configMap: { name: "c" } }),
    look: sources,
    expected: ["configMap", "name"],
    kubectl: "right",
  },
  "switches a foreign probe handler": {
    first: deployment(),
    foreign: inApp({ livenessProbe: { httpGet: { port: 80 } } }),
    second: probed({ tcpSocket: { port: 80 } }),
    look: handlers,
    expected: ["tcpSocket"],
    kubectl: "wrong",
  },
  "keeps foreign template annotations when its own are dropped": {
    first: annotated({ own: "1" }),
    foreign: { spec: { template: { metadata: { annotations: { foreign: "1" } } } } },
    second: annotated(),
    look: (live) => live.spec.template.metadata.annotations,
    expected: { foreign: "1" },
    kubectl: "wrong",
  },
  "keeps foreign variables when env is dropped": {
    first: running({ env: env("A=1") }),
    foreign: inApp({ env: env("F=1") }),
    second: deployment(),
    look: envOf,
    expected: env("F=1"),
    kubectl: "wrong",
  },
  "removes a dropped serviceAccountName": {
    first: deployment({ serviceAccountName: "admin" }),
    second: deployment(),
    look: (live) => [podOf(live).serviceAccountName, podOf(live).serviceAccount],
    expected: [undefined, undefined],
    kubectl: "wrong",
  },
  "resets dropped replicas and removes a dropped probe with its defaults": {
    first: deployment({ containers: [container({ livenessProbe: { grpc: { port: 80 } } })] }, {
      replicas: 3,
    }),
    second: deployment(),
    look: (live) => [live.spec.replicas, appOf(live).livenessProbe],
    expected: [1, undefined],
    kubectl: "right",
  },
};
