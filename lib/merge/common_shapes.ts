import type { Fields } from "../core/object.ts";
import { keepOnlyDesired, oneOf, syncAccountAlias } from "./adjustments.ts";
import {
  alike,
  defaultsTo,
  inline,
  keyedBy,
  omitted,
  QUANTITY,
  QUANTITY_MAP,
  type Shape,
  STRING_MAP,
  STRING_SET,
  struct,
} from "./shape.ts";

export const METADATA: Shape = inline({
  ...omitted("", "name", "namespace", "generateName"),
  labels: STRING_MAP,
  annotations: STRING_MAP,
  finalizers: STRING_SET,
  ownerReferences: keyedBy(["uid"]),
}, { shared: true });

export const LABEL_SELECTOR: Shape = struct({ matchLabels: STRING_MAP });

export const PROTOCOL: Shape = defaultsTo("TCP");

const RESOURCES: Shape = inline({ limits: QUANTITY_MAP, requests: QUANTITY_MAP });

export const CLAIM_SPEC: Shape = inline({
  ...omitted("", "volumeName"),
  resources: RESOURCES,
  selector: LABEL_SELECTOR,
  volumeMode: defaultsTo("Filesystem"),
});

export const TOLERATIONS: Shape = struct(omitted("", "key", "operator", "value", "effect"));

/** Ports, keyed by `number` and protocol. The server also wants names and `outer` numbers unique. */
export function ports(number: string, outer: string, members: Record<string, Shape>): Shape {
  const onOuterPort = (port: Fields): string =>
    `${port.hostIP ?? ""}:${port[outer]}/${port.protocol || "TCP"}`;
  return keyedBy(
    [number, "protocol"],
    struct({ ...omitted("", "name"), ...omitted(0, outer), protocol: PROTOCOL, ...members }, {
      displaces: (ours, foreign, history) =>
        (history === "lost" && ours[number] === foreign[number]) ||
        (!!ours[outer] && onOuterPort(ours) === onOuterPort(foreign)) ||
        (ours.name && foreign.name
          ? ours.name === foreign.name
          // Only a Service's sole port may have no name.
          : number === "port" && history !== "live"),
    }),
  );
}

const HANDLERS = {
  httpGet: struct({ ...omitted("", "host"), httpHeaders: struct(omitted("", "value")) }),
  tcpSocket: struct(omitted("", "host")),
};
const ONE_HANDLER = { adjust: oneOf("exec", "httpGet", "tcpSocket", "grpc", "sleep") };
const PROBE = struct({ ...HANDLERS, ...omitted(0, "initialDelaySeconds") }, ONE_HANDLER);

const DOWNWARD_REFERENCES = {
  fieldRef: struct({ apiVersion: defaultsTo("v1") }),
  resourceFieldRef: struct({
    ...omitted("", "containerName"),
    divisor: { ...QUANTITY, ...defaultsTo("0") },
  }),
};

const VARIABLE = struct({
  ...omitted("", "value"),
  valueFrom: struct(DOWNWARD_REFERENCES, {
    adjust: oneOf("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"),
  }),
}, { adjust: oneOf("value", "valueFrom") });

const CONTAINER = struct({
  ...omitted(false, "stdin", "stdinOnce", "tty"),
  ...omitted("", "workingDir"),
  ...alike(PROBE, "livenessProbe", "readinessProbe", "startupProbe"),
  lifecycle: struct(alike(struct(HANDLERS, ONE_HANDLER), "postStart", "preStop")),
  env: keyedBy(["name"], VARIABLE),
  envFrom: struct(omitted("", "prefix")),
  ports: ports("containerPort", "hostPort", omitted("", "hostIP")),
  resources: RESOURCES,
  volumeDevices: keyedBy(
    ["devicePath"],
    struct({}, { displaces: (ours, foreign) => ours.name === foreign.name }),
  ),
  volumeMounts: keyedBy(
    ["mountPath"],
    struct({ ...omitted(false, "readOnly"), ...omitted("", "subPath", "subPathExpr") }),
  ),
});

const DOWNWARD_API = struct({ items: struct(DOWNWARD_REFERENCES) });

const VOLUME = struct({
  ...alike(struct(omitted(false, "readOnly")), "persistentVolumeClaim", "nfs"),
  csi: struct({ volumeAttributes: STRING_MAP }),
  downwardAPI: DOWNWARD_API,
  emptyDir: struct({ ...omitted("", "medium"), sizeLimit: QUANTITY }, {
    fallback: (volume) =>
      Object.keys(volume).some((name) => name !== "name" && volume[name]) ? undefined : {},
  }),
  ephemeral: struct({ volumeClaimTemplate: struct({ metadata: METADATA, spec: CLAIM_SPEC }) }),
  flexVolume: struct({ options: STRING_MAP }),
  projected: struct({
    sources: struct({
      clusterTrustBundle: struct({ labelSelector: LABEL_SELECTOR }),
      downwardAPI: DOWNWARD_API,
      serviceAccountToken: struct({
        ...omitted("", "audience"),
        expirationSeconds: defaultsTo(3600),
      }),
    }),
  }),
}, { adjust: keepOnlyDesired });

const AFFINITY_TERM = struct(alike(LABEL_SELECTOR, "labelSelector", "namespaceSelector"));
const POD_AFFINITY = struct({
  requiredDuringSchedulingIgnoredDuringExecution: AFFINITY_TERM,
  preferredDuringSchedulingIgnoredDuringExecution: struct({ podAffinityTerm: AFFINITY_TERM }),
});

export const POD_SPEC: Shape = struct({
  ...omitted(false, "hostNetwork", "hostPID", "hostIPC"),
  ...omitted("", "serviceAccountName", "serviceAccount", "priorityClassName"),
  ...omitted("", "nodeName", "hostname", "subdomain"),
  ...alike(keyedBy(["name"], CONTAINER), "containers", "initContainers", "ephemeralContainers"),
  ...alike(keyedBy(["name"]), "imagePullSecrets", "schedulingGates"),
  affinity: struct(alike(POD_AFFINITY, "podAffinity", "podAntiAffinity")),
  hostAliases: keyedBy(["ip"]),
  nodeSelector: STRING_MAP,
  overhead: QUANTITY_MAP,
  resourceClaims: keyedBy(["name"], struct({}, { adjust: keepOnlyDesired })),
  resources: { ...RESOURCES, zero: undefined },
  securityContext: struct({}, defaultsTo({})),
  tolerations: TOLERATIONS,
  topologySpreadConstraints: keyedBy(
    ["topologyKey", "whenUnsatisfiable"],
    struct({ labelSelector: LABEL_SELECTOR }, {
      displaces: (ours, foreign, history) =>
        history !== "live" && ours.topologyKey === foreign.topologyKey,
    }),
  ),
  volumes: keyedBy(["name"], VOLUME),
}, { adjust: syncAccountAlias });

export const POD_TEMPLATE: Shape = inline({ metadata: METADATA, spec: POD_SPEC });
