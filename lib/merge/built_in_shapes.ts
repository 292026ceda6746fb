import { bareWhenType, leaveAggregatedRules } from "./adjustments.ts";
import {
  CLAIM_SPEC,
  LABEL_SELECTOR,
  METADATA,
  POD_SPEC,
  POD_TEMPLATE,
  ports,
  PROTOCOL,
  TOLERATIONS,
} from "./common_shapes.ts";
import {
  alike,
  defaultsTo,
  FREE_FORM,
  inline,
  keyedBy,
  omitted,
  QUANTITY,
  QUANTITY_MAP,
  type Shape,
  STRING_MAP,
  STRING_SET,
  struct,
  TYPED,
} from "./shape.ts";

function withSpec(members: Record<string, Shape>): Shape {
  return struct({ spec: inline(members) });
}

const WORKLOAD = {
  ...omitted(0, "minReadySeconds"),
  selector: LABEL_SELECTOR,
  template: POD_TEMPLATE,
};

const JOB_SPEC = inline({
  selector: LABEL_SELECTOR,
  template: POD_TEMPLATE,
  podFailurePolicy: struct({
    rules: struct({ onPodConditions: struct({ status: defaultsTo("True") }) }),
  }),
});

const CLAIM_TEMPLATES = struct({
  apiVersion: defaultsTo("v1"),
  kind: defaultsTo("PersistentVolumeClaim"),
  metadata: METADATA,
  spec: CLAIM_SPEC,
  status: inline({ phase: defaultsTo("Pending") }),
});

const LIMITS = struct({
  ...alike(QUANTITY_MAP, "max", "min", "maxLimitRequestRatio"),
  default: {
    ...QUANTITY_MAP,
    fallback: (limit) => limit.type === "Container" ? limit.max : undefined,
  },
  defaultRequest: {
    ...QUANTITY_MAP,
    fallback: (limit) =>
      limit.type === "Container" ? { ...limit.min, ...limit.max, ...limit.default } : undefined,
  },
});

const METRIC = struct({
  metric: struct({ selector: LABEL_SELECTOR }),
  target: struct(alike(QUANTITY, "value", "averageValue")),
});

const PEERS = struct(alike(LABEL_SELECTOR, "podSelector", "namespaceSelector"));
const TRAFFIC_RULES = struct({ from: PEERS, to: PEERS, ports: struct({ protocol: PROTOCOL }) });

const BINDING = struct({
  subjects: struct({
    ...omitted("", "namespace"),
    apiGroup: {
      zero: "",
      fallback: ({ kind }) => kind === "ServiceAccount" ? "" : "rbac.authorization.k8s.io",
    },
  }),
});

const ADMISSION_RULES = struct({ scope: defaultsTo("*") });
const ADMISSION_SELECTORS = alike(
  { ...LABEL_SELECTOR, ...defaultsTo({}) },
  "namespaceSelector",
  "objectSelector",
);
const ADMISSION_MATCH = struct({
  ...ADMISSION_SELECTORS,
  ...alike(ADMISSION_RULES, "resourceRules", "excludeResourceRules"),
});
const ADMISSION_POLICY = withSpec({
  ...alike(keyedBy(["name"]), "matchConditions", "variables"),
  matchConstraints: ADMISSION_MATCH,
  validations: struct(omitted("", "message", "messageExpression")),
});
const ADMISSION_BINDING = withSpec({
  matchResources: ADMISSION_MATCH,
  paramRef: struct({ selector: LABEL_SELECTOR }),
});
const WEBHOOKS = struct({
  webhooks: keyedBy(
    ["name"],
    struct({
      ...ADMISSION_SELECTORS,
      clientConfig: struct(omitted("", "caBundle")),
      matchConditions: keyedBy(["name"]),
      rules: ADMISSION_RULES,
    }),
  ),
});

const SCHEMA_MEMBERS: Record<string, Shape> = {
  ...omitted("", "description", "format", "pattern", "title", "type"),
  ...omitted(false, "nullable", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum"),
  ...omitted(false, "x-kubernetes-int-or-string", "x-kubernetes-embedded-resource"),
  ...alike(FREE_FORM, "default", "example", "enum"),
};
const SCHEMA = struct(SCHEMA_MEMBERS);
Object.assign(SCHEMA_MEMBERS, {
  ...alike(SCHEMA, "items", "additionalProperties", "allOf", "anyOf", "oneOf", "not"),
  properties: { zero: {}, rest: SCHEMA },
});

/** The kinds that the API server itself defines, by API group and then by kind. */
export const BUILT_IN_SHAPES: Record<string, Record<string, Shape>> = {
  "": {
    ConfigMap: struct(alike(STRING_MAP, "data", "binaryData")),
    Endpoints: struct({
      subsets: struct({ ports: struct({ ...omitted("", "name"), protocol: PROTOCOL }) }),
    }),
    LimitRange: withSpec({ limits: LIMITS }),
    Namespace: withSpec({}),
    Node: withSpec({
      ...omitted(false, "unschedulable"),
      podCIDRs: STRING_SET,
      taints: struct(omitted("", "value")),
    }),
    PersistentVolume: withSpec({
      ...omitted("", "storageClassName"),
      nfs: struct(omitted(false, "readOnly")),
      capacity: QUANTITY_MAP,
      csi: struct({ ...omitted(false, "readOnly"), volumeAttributes: STRING_MAP }),
      flexVolume: struct({ options: STRING_MAP }),
    }),
    PersistentVolumeClaim: struct({ spec: CLAIM_SPEC }),
    Pod: struct({ spec: POD_SPEC }),
    PodTemplate: struct({ template: POD_TEMPLATE }),
    ReplicationController: withSpec({ ...WORKLOAD, selector: STRING_MAP }),
    ResourceQuota: withSpec({ hard: QUANTITY_MAP }),
    Secret: struct(alike(STRING_MAP, "data", "stringData")),
    Service: withSpec({
      ...omitted(false, "publishNotReadyAddresses"),
      ...omitted("", "externalName", "loadBalancerIP"),
      ports: ports("port", "nodePort", {}),
      selector: STRING_MAP,
    }),
    ServiceAccount: struct({ secrets: keyedBy(["name"]) }),
  },
  "admissionregistration.k8s.io": {
    ...alike(WEBHOOKS, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    ...alike(ADMISSION_POLICY, "MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"),
    MutatingAdmissionPolicyBinding: ADMISSION_BINDING,
    ValidatingAdmissionPolicyBinding: ADMISSION_BINDING,
  },
  "apiextensions.k8s.io": {
    CustomResourceDefinition: withSpec({
      ...omitted(false, "preserveUnknownFields"),
      versions: struct({
        ...omitted(false, "deprecated", "served", "storage"),
        additionalPrinterColumns: struct({
          ...omitted(0, "priority"),
          ...omitted("", "description", "format"),
        }),
        schema: struct({ openAPIV3Schema: SCHEMA }),
      }),
    }),
  },
  "apiregistration.k8s.io": {
    APIService: withSpec({
      ...omitted(false, "insecureSkipTLSVerify"),
      ...omitted("", "caBundle"),
    }),
  },
  apps: {
    ...alike(withSpec(WORKLOAD), "DaemonSet", "ReplicaSet"),
    Deployment: withSpec({
      ...WORKLOAD,
      ...omitted(false, "paused"),
      strategy: inline({}, { adjust: bareWhenType("Recreate") }),
    }),
    StatefulSet: withSpec({
      ...WORKLOAD,
      updateStrategy: inline({}, { adjust: bareWhenType("OnDelete") }),
      volumeClaimTemplates: CLAIM_TEMPLATES,
    }),
  },
  autoscaling: {
    HorizontalPodAutoscaler: withSpec({
      behavior: struct(alike(struct({ tolerance: QUANTITY }), "scaleUp", "scaleDown")),
      metrics: struct(alike(METRIC, "resource", "containerResource", "pods", "object", "external")),
    }),
  },
  batch: {
    CronJob: withSpec({ jobTemplate: inline({ metadata: METADATA, spec: JOB_SPEC }) }),
    Job: struct({ spec: JOB_SPEC }),
  },
  "discovery.k8s.io": {
    EndpointSlice: struct({
      endpoints: struct({ conditions: inline({}), deprecatedTopology: STRING_MAP }),
      ports: struct({ name: defaultsTo(""), protocol: PROTOCOL }),
    }),
  },
  "flowcontrol.apiserver.k8s.io": {
    FlowSchema: withSpec({
      rules: struct({ resourceRules: struct(omitted(false, "clusterScope")) }),
    }),
    PriorityLevelConfiguration: TYPED,
  },
  "networking.k8s.io": {
    Ingress: withSpec({
      rules: struct(omitted("", "host")),
      tls: struct(omitted("", "secretName")),
    }),
    IngressClass: TYPED,
    NetworkPolicy: withSpec({
      ...alike(TRAFFIC_RULES, "ingress", "egress"),
      podSelector: { ...LABEL_SELECTOR, zero: {} },
    }),
  },
  "node.k8s.io": {
    RuntimeClass: struct({
      overhead: struct({ podFixed: QUANTITY_MAP }),
      scheduling: struct({ nodeSelector: STRING_MAP, tolerations: TOLERATIONS }),
    }),
  },
  policy: {
    PodDisruptionBudget: withSpec({ selector: { ...LABEL_SELECTOR, replaced: true } }),
  },
  "rbac.authorization.k8s.io": {
    ...alike(BINDING, "ClusterRoleBinding", "RoleBinding"),
    ClusterRole: struct({ aggregationRule: struct({ clusterRoleSelectors: LABEL_SELECTOR }) }, {
      adjust: leaveAggregatedRules,
    }),
    Role: TYPED,
  },
  "scheduling.k8s.io": {
    PriorityClass: struct({ ...omitted(false, "globalDefault"), ...omitted("", "description") }),
  },
  "storage.k8s.io": {
    ...alike(struct({ parameters: STRING_MAP }), "StorageClass", "VolumeAttributesClass"),
    CSIDriver: TYPED,
    CSINode: withSpec({ drivers: keyedBy(["name"]) }),
    CSIStorageCapacity: struct({
      ...alike(QUANTITY, "capacity", "maximumVolumeSize"),
      nodeTopology: LABEL_SELECTOR,
    }),
  },
};
