/** Each case is an object and the fields that get a finding. The server supplies the verdict. */

const metadata = { name: "a" };
const widget = (spec, others = {}) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata,
  spec,
  ...others,
});
const core = (kind, others) => ({ apiVersion: "v1", kind, metadata, ...others });
const pod = (container, spec = {}) =>
  core("PodTemplate", {
    template: { spec: { containers: [{ name: "a", image: "a", ...container }], ...spec } },
  });

/** One case for each good and each bad value of a field. */
const values = (build, path, good, bad) => [
  ...good.map((value) => [build(value), []]),
  ...bad.map((value) => [build(value), [path]]),
];
const field = (key, good, bad, inner = "") =>
  values((value) => widget({ [key]: value }), `spec.${key}${inner}`, good, bad);

const CONTAINER = "template.spec.containers[0]";

export const BUILT_IN_CASES = [
  ...values(
    (cpu) => pod({ resources: { limits: { cpu } } }),
    `${CONTAINER}.resources.limits.cpu`,
    [1, 0.5, "500m", "1e3", " 1 ", "1.", ".5", "+1Ki", null],
    ["1 Gi", "1gi", "1GB", "", "lots", true, {}, [1]],
  ),
  ...values(
    (port) => pod({ livenessProbe: { tcpSocket: { port } } }),
    `${CONTAINER}.livenessProbe.tcpSocket.port`,
    [80, "http"],
    [1.5, true, 2 ** 31, {}, null],
  ),
  ...values(
    (priority) => pod({}, { priority }),
    "template.spec.priority",
    [2 ** 31 - 1, -(2 ** 31), null],
    [2 ** 31, -(2 ** 31) - 1, "1", 1.5],
  ),
  ...values(
    (seconds) => pod({}, { terminationGracePeriodSeconds: seconds }),
    "template.spec.terminationGracePeriodSeconds",
    [2n ** 63n - 1n],
    [1e19],
  ),
  ...values(
    (imagePullPolicy) => pod({ imagePullPolicy }),
    `${CONTAINER}.imagePullPolicy`,
    ["Always", "", null],
    ["always", 1],
  ),
  ...values(
    (key) => core("Secret", { data: { key } }),
    "data.key",
    ["aGk=", "aG\nk=\n", "", null, [1, 255]],
    ["aGk", "a-_=", "aG k=", "hunter2!", 1234, [256]],
  ),
  ...values(
    (key) => core("ConfigMap", { data: { key } }),
    "data.key",
    ["1", null],
    [1, true, {}],
  ),
  ...values(
    (creationTimestamp) => core("ConfigMap", { metadata: { name: "a", creationTimestamp } }),
    "metadata.creationTimestamp",
    [null, "2030-01-31T12:00:00Z", "2030-01-31T12:00:00.5+01:00"],
    ["", "2030-01-31", "2030-02-30T12:00:00Z", "2030-01-31t12:00:00z", 1],
  ),
  ...values(
    (renewTime) => ({
      ...core("Lease", { spec: { renewTime } }),
      apiVersion: "coordination.k8s.io/v1",
    }),
    "spec.renewTime",
    ["2030-01-31T12:00:00.000000Z"],
    ["2030-01-31T12:00:00Z"],
  ),
  ...values((name) => core("Secret", { metadata: { name } }), "metadata.name", ["a.b"], ["A", ""]),
  [core("Secret", { metadata: { generateName: "a-" } }), []],
  [core("Secret", { metadata: { name: "a", labels: { a: "b c" } } }), ["metadata.labels.a"]],
  [core("Secret", { metadata: { name: "a", annotations: { "a b": "" } } }), [
    'metadata.annotations["a b"]',
  ]],
  [core("ConfigMap", { Data: {}, constructor: null }), ["Data", "constructor"]],
  [core("ConfigMap", { data: JSON.parse('{"__proto__": "a"}') }), []],
  [core("Namespace", { status: { phase: "Unheard", conditions: [{}] } }), []],
  [core("Namespace", { status: { phas: "Active" } }), ["status.phas"]],
  [core("Service", { spec: { ports: [{ port: 1 }], selector: { "a//b": "c" } } }), [
    'spec.selector["a//b"]',
  ]],
  [pod({}, { nodeSelector: { a: "b c" } }), ["template.spec.nodeSelector.a"]],
  [core("PodTemplate", { template: { ...pod({}).template, metadata: { labels: { a: "-" } } } }), [
    "template.metadata.labels.a",
  ]],
  [core("PodTemplate", {}), ["template.spec.containers"]],
  [pod({ name: "" }), [`${CONTAINER}.name`]],
  [pod({ args: [null], env: null }), []],
  [pod({ env: [null] }), [`${CONTAINER}.env[0].name`]],
  [pod({}, { containers: [] }), ["template.spec.containers"]],
];

const template = (container = {}, spec = {}, labels = { app: "a" }) => ({
  metadata: { labels },
  ...pod(container, spec).template,
});
const selector = { matchLabels: { app: "a" } };
const workload = (kind, spec, apiVersion = "apps/v1") => ({ apiVersion, kind, metadata, spec });
const replicated = (kind, spec) => workload(kind, { selector, template: template(), ...spec });
const batch = (kind, spec) => workload(kind, spec, "batch/v1");
const jobSpec = (restartPolicy) => ({ template: template({}, { restartPolicy }) });
const term = (operator, values?, key = "app") => ({
  matchExpressions: [{ key, operator, values }],
});
const mounting = (name) => ({ volumeMounts: [{ name, mountPath: "/a" }] });
const volumes = [{ name: "data" }];
const claim = {
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};
const port = (build, path) => values(build, path, [1, 65535], [-1, 65536]);
const probe = (action) =>
  port(
    (port) => pod({ livenessProbe: { [action]: { port } } }),
    `${CONTAINER}.livenessProbe.${action}.port`,
  );
const service = (fields, type?) =>
  core("Service", { spec: { type, ports: [{ port: 1, ...fields }] } });
const networking = (kind, spec) => workload(kind, spec, "networking.k8s.io/v1");
const policy = (port) =>
  networking("NetworkPolicy", { podSelector: {}, ingress: [{ ports: [port] }] });

/** For the rules that the server has only in code. */
export const CODED_CASES = [
  ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].flatMap((kind) => [
    ...values(
      (selector) => replicated(kind, { selector }),
      "spec.template.metadata.labels.app",
      [selector, term("In", ["a", "b"]), term("NotIn", ["b"]), term("Exists")],
      [
        { matchLabels: { app: "b" } },
        term("In", ["b"]),
        term("NotIn", ["a"]),
        term("DoesNotExist"),
      ],
    ),
    ...values(
      (selector) => replicated(kind, { selector }),
      "spec.template.metadata.labels.tier",
      [term("NotIn", ["a"], "tier"), term("DoesNotExist", undefined, "tier")],
      [{ matchLabels: { app: "a", tier: "" } }, term("Exists", undefined, "tier")],
    ),
    [replicated(kind, { selector: {} }), ["spec.selector.matchLabels"]],
    ...values(
      (restartPolicy) => replicated(kind, { template: template({}, { restartPolicy }) }),
      "spec.template.spec.restartPolicy",
      ["Always", ""],
      ["Never"],
    ),
    ...values(
      (name) => replicated(kind, { template: template(mounting(name), { volumes }) }),
      `spec.${CONTAINER}.volumeMounts[0].name`,
      ["data"],
      ["date"],
    ),
    [replicated(kind, { template: template({ image: "" }) }), [`spec.${CONTAINER}.image`]],
  ]),
  ...values(
    (selector) => core("ReplicationController", { spec: { selector, template: template() } }),
    "spec.template.metadata.labels.app",
    [undefined, {}, { app: "a" }],
    [{ app: "b" }],
  ),
  ...values(
    (name) =>
      replicated("StatefulSet", {
        template: template(mounting(name)),
        volumeClaimTemplates: [claim],
      }),
    `spec.${CONTAINER}.volumeMounts[0].name`,
    ["data"],
    ["date"],
  ),
  [pod({}, { initContainers: [{ name: "b", ...mounting("data") }] }), [
    "template.spec.initContainers[0].image",
  ]],
  [pod({}, { initContainers: [{ name: "b", image: "b", ...mounting("data") }] }), [
    "template.spec.initContainers[0].volumeMounts[0].name",
  ]],
  ...values(
    (name) => core("Pod", pod(mounting(name), { volumes }).template),
    "spec.containers[0].volumeMounts[0].name",
    ["data"],
    ["date"],
  ),
  ...values(
    (policy) => batch("Job", jobSpec(policy)),
    "spec.template.spec.restartPolicy",
    ["Never", "OnFailure"],
    ["Always", undefined, "never"],
  ),
  ...values(
    (policy) => batch("CronJob", { schedule: "@daily", jobTemplate: { spec: jobSpec(policy) } }),
    "spec.jobTemplate.spec.template.spec.restartPolicy",
    ["Never"],
    ["Always", undefined],
  ),
  ...values(
    ([request, limit]) =>
      pod({ resources: { requests: { cpu: request }, limits: { cpu: limit } } }),
    `${CONTAINER}.resources.requests.cpu`,
    [["1000m", 1], [0.5, "1"], [2, undefined], [null, 1]],
    [["1001m", 1], ["1Ki", "1k"], [1, 0], [1, null], [" 2", 1]],
  ),
  ...port(
    (containerPort) => pod({ ports: [{ containerPort }] }),
    `${CONTAINER}.ports[0].containerPort`,
  ),
  ...port(
    (hostPort) => pod({ ports: [{ containerPort: 1, hostPort }] }),
    `${CONTAINER}.ports[0].hostPort`,
  ),
  ...["httpGet", "tcpSocket", "grpc"].flatMap((action) => [
    ...probe(action),
    [pod({ livenessProbe: { [action]: { port: 0 } } }), [
      `${CONTAINER}.livenessProbe.${action}.port`,
    ]],
  ]),
  [pod({ ports: [{ containerPort: 0 }] }), [`${CONTAINER}.ports[0].containerPort`]],
  [pod({ ports: [{ containerPort: 1, hostPort: 0 }] }), []],
  ...port((port) => service({ port }), "spec.ports[0].port"),
  ...port((targetPort) => service({ targetPort }), "spec.ports[0].targetPort"),
  [service({ nodePort: 30000 }, "NodePort"), []],
  [service({ targetPort: 0 }), []],
  ...port((port) => policy({ port }), "spec.ingress[0].ports[0].port"),
  [policy({ port: 0 }), ["spec.ingress[0].ports[0].port"]],
  ...port((endPort) => policy({ port: 1, endPort }), "spec.ingress[0].ports[0].endPort"),
  ...port(
    (number) =>
      networking("Ingress", { defaultBackend: { service: { name: "a", port: { number } } } }),
    "spec.defaultBackend.service.port.number",
  ),
];

const job = { apiVersion: "batch/v1", kind: "Job" };

export const CUSTOM_CASES = [
  ...field("mode", ["slow", null, undefined], ["Slow", "", 1]),
  ...field("small", [2 ** 31 - 1], [2 ** 31, 1.5, "1"]),
  ...field("large", [2n ** 63n - 1n], [1e19]),
  ...field("ratio", [0.5, 1], [0, 1.5]),
  ...field("step", [0.3], [0.35, 7]),
  ...field("even", [4], [3]),
  ...field("flag", [false, null], ["true"]),
  ...field("port", [1, "a", 2 ** 40], [1.5, true, []]),
  ...field("size", [1, "1Gi"], ["1Mi"]),
  ...field("word", ["ab", "😀😀😀"], ["a", "abcd"]),
  ...field("code", ["aB_"], ["a1", "a\n"]),
  ...field("letters", ["é"], ["1"]),
  ...field("blob", ["aGk="], ["aGk", "", "aG\nk="]),
  ...field("when", ["2030-01-31T12:00:00Z", "2030-01-31t12:00:00.1z"], ["2030-01-31", ""]),
  ...field("day", ["2028-02-29"], ["2030-02-29"]),
  ...field("v4", ["10.0.0.1", "010.0.0.1"], ["10.0.0.256", "::1"]),
  ...field("v6", ["::1"], ["10.0.0.1", ":::"]),
  ...field("range", ["10.0.0.0/8", "::/0"], ["10.0.0.0/33", "10.0.0.0"]),
  ...field("id", ["123e4567-e89b-12d3-a456-426614174000"], ["123"]),
  ...field("odd", ["a"], []),
  ...field("maybe", [null], [1]),
  ...field("maybeMode", ["a"], [null]),
  ...field("needs", [{ plain: "", nullable: null }], [{ plain: null, nullable: "" }], ".plain"),
  ...field("tags", [["a", "b"]], [["a", "b", "c"], {}]),
  ...field("tags", [], [["a", "a"], ["a", null]], "[1]"),
  ...field("filled", [[null]], []),
  ...field("ports", [[{ port: 1 }, { port: 1, protocol: "UDP" }]], []),
  ...field("ports", [], [[{ port: 1 }, { port: 1, protocol: "TCP" }]], "[1]"),
  ...field("counts", [{ a: 1, b: null }], [{ a: 1, b: 2 }]),
  ...field("counts", [], [{ a: "1" }], ".a"),
  ...field("loose", [{ a: 1, b: [1] }], [{ a: { b: 1 } }], ".a.b"),
  ...field("closed", [{}], [{ a: 1 }, { a: null }], ".a"),
  ...field("anything", [1, [{ a: null }], { a: { b: 1 } }, null], []),
  ...field("open", [{ a: { b: 1 } }], [{ known: { b: 1 } }], ".known.b"),
  ...field("openList", [[{ a: 1 }]], []),
  ...field("embedded", [job, { ...job, metadata }], [{ apiVersion: "v1" }], ".kind"),
  ...field("embedded", [], [{ ...job, spec: {} }], ".spec"),
  ...field("embedded", [], [{ ...job, metadata: { nme: "a" } }], ".metadata.nme"),
  ...field("embedded", [], [{ ...job, metadata: { labels: { a: "b c" } } }], ".metadata.labels.a"),
  ...field("source", [{ git: "a" }], [{}, { git: "a", url: "a" }, { git: "a", old: "a" }]),
  [widget(null), []],
  [widget({}, { status: { phase: 1 } }), []],
  [widget({}, { status: { phas: "a" } }), ["status.phas"]],
  [widget({}, { spce: {} }), ["spce"]],
  [widget({}, { metadata: { name: "a", lables: {} } }), ["metadata.lables"]],
  [widget({}, { metadata: { name: "a", finalizers: "a" } }), ["metadata.finalizers"]],
  [widget({}, { metadata: { name: "a", creationTimestamp: null } }), []],
  [widget({}, { metadata: { name: "a:b" } }), ["metadata.name"]],
  [widget({}, { metadata: {} }), ["metadata.name"]],
];
