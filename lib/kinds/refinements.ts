import type { Quantity } from "./forms.ts";

type PullPolicy = "Always" | "IfNotPresent" | "Never";
type Profile = "RuntimeDefault" | "Localhost" | "Unconfined";
type Reclaim = "Retain" | "Delete" | "Recycle";
type Effect = "NoSchedule" | "PreferNoSchedule" | "NoExecute";
type Operator = "In" | "NotIn" | "Exists" | "DoesNotExist";

/**
 * The fields that would be plain text by client-node's models, but hold a quantity, one of a few
 * words, or `null`. A key is a field's name, alone or after the field that holds it; `spec` and
 * `status` come after their own holder, or the kind. A row for a list or a map is about its values.
 */
export interface Refinements {
  // Quantities
  "allocatable": Quantity;
  "allocatedResources": Quantity;
  "averageValue": Quantity;
  "capacity": Quantity;
  "capacity.requests": Quantity;
  "capacity.value": Quantity;
  "consumedCapacity": Quantity;
  "counters.value": Quantity;
  "current.value": Quantity;
  "_default": Quantity;
  "defaultRequest": Quantity;
  "divisor": Quantity;
  "hard": Quantity;
  "max": Quantity;
  "maximumVolumeSize": Quantity;
  "maxLimitRequestRatio": Quantity;
  "min": Quantity;
  "overhead": Quantity;
  "podFixed": Quantity;
  "resources.limits": Quantity;
  "resources.requests": Quantity;
  "sizeLimit": Quantity;
  "step": Quantity;
  "target.value": Quantity;
  "tolerance": Quantity;
  "used": Quantity;
  "validValues": Quantity;

  // Times that the server sends as null while they are unset
  "deprecatedFirstTimestamp": string | null;
  "deprecatedLastTimestamp": string | null;
  "eventTime": string | null;
  "firstTimestamp": string | null;
  "lastHeartbeatTime": string | null;
  "lastProbeTime": string | null;
  "lastTimestamp": string | null;
  "lastTransitionTime": string | null;
  "lastUpdateTime": string | null;

  // Pods
  "appArmorProfile.type": Profile;
  "dnsPolicy": "ClusterFirst" | "ClusterFirstWithHostNet" | "Default" | "None";
  "fsGroupChangePolicy": "Always" | "OnRootMismatch";
  "hostPath.type":
    | ""
    | `${"Directory" | "File"}${"" | "OrCreate"}`
    | "Socket"
    | "CharDevice"
    | "BlockDevice";
  "httpGet.scheme": "HTTP" | "HTTPS";
  "image.pullPolicy": PullPolicy;
  "imagePullPolicy": PullPolicy;
  "mountPropagation": "None" | "HostToContainer" | "Bidirectional";
  "Pod.status.phase": "Pending" | "Running" | "Succeeded" | "Failed" | "Unknown";
  "qosClass": "Guaranteed" | "Burstable" | "BestEffort";
  "resizePolicy.restartPolicy": "NotRequired" | "RestartContainer";
  "restartPolicy": "Always" | "OnFailure" | "Never";
  "seccompProfile.type": Profile;
  "terminationMessagePolicy": "File" | "FallbackToLogsOnError";

  // Scheduling
  "matchExpressions.operator": Operator | "Gt" | "Lt";
  "matchFields.operator": Operator | "Gt" | "Lt";
  "preemptionPolicy": "PreemptLowerPriority" | "Never";
  "taints.effect": Effect | "None";
  "tolerations.effect": Effect | "";
  "tolerations.operator": "Equal" | "Exists" | "Gt" | "Lt" | "";
  "whenUnsatisfiable": "DoNotSchedule" | "ScheduleAnyway";

  // Workloads
  "completionMode": "NonIndexed" | "Indexed";
  "concurrencyPolicy": "Allow" | "Forbid" | "Replace";
  "metrics.type": "Resource" | "ContainerResource" | "Pods" | "Object" | "External";
  "podManagementPolicy": "OrderedReady" | "Parallel";
  "strategy.type": "RollingUpdate" | "Recreate";
  "target.type": "Utilization" | "Value" | "AverageValue";
  "unhealthyPodEvictionPolicy": "IfHealthyBudget" | "AlwaysAllow";
  "updateStrategy.type": "RollingUpdate" | "OnDelete";
  "whenDeleted": "Retain" | "Delete";
  "whenScaled": "Retain" | "Delete";

  // Networking
  "addressType": "IPv4" | "IPv6" | "FQDN";
  "externalTrafficPolicy": "Cluster" | "Local";
  "internalTrafficPolicy": "Cluster" | "Local";
  "ipFamilies": "IPv4" | "IPv6" | "";
  "ipFamilyPolicy": "SingleStack" | "PreferDualStack" | "RequireDualStack";
  "pathType": "Exact" | "Prefix" | "ImplementationSpecific";
  "policyTypes": "Ingress" | "Egress";
  "ports.protocol": "TCP" | "UDP" | "SCTP";
  "Service.spec.type": "ClusterIP" | "NodePort" | "LoadBalancer" | "ExternalName";
  "sessionAffinity": "None" | "ClientIP";

  // Storage
  "accessModes": "ReadWriteOnce" | "ReadWriteOncePod" | "ReadWriteMany" | "ReadOnlyMany";
  "PersistentVolume.status.phase": "Pending" | "Available" | "Bound" | "Released" | "Failed";
  "PersistentVolumeClaim.status.phase": "Pending" | "Bound" | "Lost";
  "persistentVolumeReclaimPolicy": Reclaim;
  "reclaimPolicy": Reclaim;
  "volumeBindingMode": "Immediate" | "WaitForFirstConsumer";
  "volumeMode": "Filesystem" | "Block";

  // The cluster
  "conditions.status": "True" | "False" | "Unknown";
  "CustomResourceDefinition.spec.scope": "Namespaced" | "Cluster";
  "failurePolicy": "Fail" | "Ignore";
  "matchPolicy": "Exact" | "Equivalent";
  "Namespace.status.phase": "Active" | "Terminating";
  "operations": "CREATE" | "UPDATE" | "DELETE" | "CONNECT" | "*";
  "roleRef.kind": "Role" | "ClusterRole";
  "sideEffects": "None" | "NoneOnDryRun" | "Some" | "Unknown";
  "subjects.kind": "User" | "Group" | "ServiceAccount";
}
