// The public declarations of 0.1.0, as `deno pack` wrote them, and then what must stay true of
// each. It is only type-checked, by `deno task check`. Never edit a declaration to make it pass.
// deno-lint-ignore-file
import type { KubeConfig } from "@kubernetes/client-node";
import type * as cli from "../../../cli/main.ts";
import type * as sandbox from "../../../lib/sandbox/mod.ts";
import type * as now from "../../../mod.ts";

// The release says that types of event may be added.
type KeelsonEvent = now.KeelsonEvent;
type Model = { metadata?: { creationTimestamp?: Date }; _from?: string[] };

type Duration = number | string;
type Untyped = any;
type Fields = Record<string, Untyped>;
interface Manifest {
  apiVersion?: string;
  kind?: string;
  metadata?: {
    name?: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    [field: string]: Untyped;
  };
  [field: string]: Untyped;
}
interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: Untyped;
}
interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: {
    apiVersion: string;
    kind: string;
    name: string;
    uid: string;
    controller?: boolean;
  }[];
  [field: string]: Untyped;
}
declare class KeelsonError extends Error {
  name: string;
  toJSON(): {
    name: string;
    message: string;
  };
}
interface Problem {
  message: string;
  file?: string;
  line?: number;
}
declare class InputError extends KeelsonError {
  name: string;
  readonly problems: readonly Problem[];
  constructor(problems: string | readonly Problem[], options?: ErrorOptions);
}
declare class ConnectionError extends KeelsonError {
  name: string;
}
interface Refusal {
  status: number;
  reason?: string;
  causes?: readonly {
    reason?: string;
    field?: string;
    message?: string;
  }[];
  objectName?: string;
  retryAfterMs?: number;
}
declare class ApiError extends KeelsonError {
  name: string;
  readonly status: number;
  readonly reason: string;
  readonly causes: NonNullable<Refusal["causes"]>;
  readonly objectName?: string;
  readonly retryAfterMs?: number;
  repeated: boolean;
  constructor(message: string, refusal: Refusal, options?: ErrorOptions);
}
declare class UnfinishedError extends KeelsonError {
  name: string;
  readonly object?: KubeObject;
  constructor(
    message: string,
    options?: ErrorOptions & {
      object?: KubeObject;
    },
  );
}
declare class TimeoutError extends UnfinishedError {
  name: string;
}
declare class CancelledError extends UnfinishedError {
  name: string;
}
declare class FailedError extends UnfinishedError {
  name: string;
}
interface ObjectRef {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
}
type Action = "created" | "updated" | "replaced" | "unchanged" | "deleted" | "skipped" | "failed";
interface Diff {
  before: Fields | null;
  after: Fields | null;
}
interface Result<T = KubeObject> {
  ref: ObjectRef;
  action: Action;
  changed: boolean;
  object?: T;
  diff?: Diff;
  warnings: string[];
  error?: KeelsonError;
}
interface Report {
  changed: boolean;
  results: Result[];
  durationMs: number;
}
declare class ReportError extends KeelsonError {
  name: string;
  readonly report: Report;
  constructor(message: string, report: Report, options?: ErrorOptions);
}
type ReleasedEvent = {
  type: "plan";
  refs: ObjectRef[];
} | {
  type: "result";
  result: Result<unknown>;
} | {
  type: "wait";
  ref: ObjectRef;
  done: boolean;
  reason: string;
  stuck: boolean;
} | {
  type: "retry";
  message: string;
  delayMs: number;
} | {
  type: "warning";
  message: string;
};
interface CallOptions {
  namespace?: string;
  signal?: AbortSignal;
  onEvent?: (event: KeelsonEvent) => void;
}
interface WriteOptions extends CallOptions {
  dryRun?: boolean;
  timeout?: Duration;
}
type LabelSelector = string | Record<string, string>;
declare function appendHash<T extends Manifest>(object: T): T;
interface ManifestDefaults {
  apiVersion?: string;
  kind?: string;
  name?: string;
  namespace?: string;
}
interface LoadManifestsOptions {
  recursive?: boolean;
  defaults?: ManifestDefaults;
  signal?: AbortSignal;
}
declare function loadManifests(
  paths: string | URL | readonly (string | URL)[],
  options?: LoadManifestsOptions,
): Promise<Manifest[]>;
interface ParseManifestsOptions {
  file?: string;
  defaults?: ManifestDefaults;
}
declare function parseManifests(text: string, options?: ParseManifestsOptions): Manifest[];
declare function toYaml(value: unknown): string;
interface Schemas {
  format: "keelson-schemas";
  formatVersion: number;
  kubernetesVersion: string;
  unavailable: string[];
  kinds: Record<string, Record<string, unknown>>;
  definitions: Record<string, unknown>;
}
interface LoadSchemasOptions {
  signal?: AbortSignal;
}
declare function loadSchemas(path: string | URL, options?: LoadSchemasOptions): Promise<Schemas>;
declare function saveSchemas(path: string | URL, schemas: Schemas): Promise<void>;
type ClientNodeConfig = KubeConfig;
interface Cluster extends Disposable, AsyncDisposable {
  readonly server: string;
  readonly namespace: string;
  readonly signal: AbortSignal;
  request<T = Untyped>(path: string, options?: RequestOptions): Promise<ClusterResponse<T>>;
  stream(path: string, options?: RequestOptions): AsyncIterable<string>;
  kubeConfig(): Promise<ClientNodeConfig>;
}
interface RequestOptions extends Omit<CallOptions, "namespace"> {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  timeout?: Duration;
  retry?: "repeatable" | "refused" | "never";
  detached?: boolean;
  redact?: readonly string[];
}
interface ClusterResponse<T> {
  status: number;
  body: T;
  warnings: string[];
}
type PullSchemasOptions = Omit<CallOptions, "namespace">;
declare function pullSchemas(cluster: Cluster, options?: PullSchemasOptions): Promise<Schemas>;
interface BuildConfigMapOptions {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  literals?: Record<string, string | Uint8Array>;
  files?: string | URL | readonly (string | URL)[];
  envFiles?: string | URL | readonly (string | URL)[];
  appendHash?: boolean;
  immutable?: boolean;
  signal?: AbortSignal;
  onEvent?: (event: KeelsonEvent) => void;
}
interface BuildSecretOptions extends BuildConfigMapOptions {
  type?: string;
}
declare function buildConfigMap(options: BuildConfigMapOptions): Promise<KubeObject>;
declare function buildSecret(options: BuildSecretOptions): Promise<KubeObject>;
interface ValidationFinding extends Problem {
  severity: "error" | "warning";
  reason: "unknown-field" | "missing-field" | "invalid-value" | "no-schema" | "malformed";
  ref?: ObjectRef;
  path: string;
}
interface ValidateManifestsOptions {
  schemas?: Schemas;
  strict?: boolean;
  allowMissingSchemas?: boolean;
}
interface ValidationReport {
  valid: boolean;
  checked: number;
  findings: ValidationFinding[];
}
declare function validateManifests(
  manifests: Manifest | readonly Manifest[],
  options?: ValidateManifestsOptions,
): ValidationReport;
declare function computeApplyPatch(live: Manifest | undefined | null, desired: Manifest): Fields;
declare function formatDiff(result: Result<unknown>): Promise<string>;
declare function threeWayMerge(
  lastApplied: Manifest | undefined | null,
  desired: Manifest,
  live: Manifest,
): Fields;
interface ConnectOptions {
  kubeconfig?: string | ClientNodeConfig;
  context?: string;
  namespace?: string;
  signal?: AbortSignal;
  timeout?: Duration;
  handleSignals?: boolean;
}
declare function connect(options?: ConnectOptions): Promise<Cluster>;
type Served<T> = AsJson<T> & {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
  };
};
type AsJson<T> = 0 extends 1 & T ? T
  : T extends Date ? string
  : T extends readonly (infer Item)[] ? AsJson<Item>[]
  : T extends object ? {
      [Key in keyof T as JsonKey<Key>]: AsJson<T[Key]>;
    }
  : T;
type JsonKey<Key> = Key extends `_${infer Reserved}` ? Reserved
  : Key extends `x_kubernetes_${infer A}_${infer B}_${infer C}` ? `x-kubernetes-${A}-${B}-${C}`
  : Key extends `x_kubernetes_${infer A}_${infer B}` ? `x-kubernetes-${A}-${B}`
  : Key extends `x_kubernetes_${infer A}` ? `x-kubernetes-${A}`
  : Key;
interface Selection {
  kind: string;
  apiVersion?: string;
  name?: string;
  namespace?: string;
  labelSelector?: LabelSelector;
  fieldSelector?: string;
}
type Target = string | Selection | Manifest;
declare function get<T = KubeObject>(
  cluster: Cluster,
  target: Target,
  options?: CallOptions,
): Promise<Served<NoInfer<T>> | undefined>;
interface ListOptions extends CallOptions {
  allNamespaces?: boolean;
}
declare function list<T = KubeObject>(
  cluster: Cluster,
  target: Target,
  options?: ListOptions,
): Promise<Served<NoInfer<T>>[]>;
type PatchType = "merge" | "strategic" | "json";
type Validation = "strict" | "warn" | "ignore";
interface BodyOptions extends WriteOptions {
  validate?: Validation;
  fieldManager?: string;
}
interface PatchOptions extends BodyOptions {
  type?: PatchType;
}
declare function patch(
  cluster: Cluster,
  target: Target,
  body: Fields | readonly Fields[],
  options?: PatchOptions,
): Promise<Result>;
interface WatchEvent<T = KubeObject> {
  type: "added" | "modified" | "deleted";
  object: T;
}
interface WatchOptions extends CallOptions {
  allNamespaces?: boolean;
  timeout?: Duration;
}
declare function watch<T = KubeObject>(
  cluster: Cluster,
  target: Target,
  options?: WatchOptions,
): AsyncGenerator<WatchEvent<Served<T>>, void>;
interface ConditionGoal {
  condition: string;
  status?: boolean | "Unknown";
  reason?: string;
}
type Goal<T = KubeObject> =
  | "ready"
  | "exists"
  | "deleted"
  | ConditionGoal
  | ((object: T) => boolean);
interface Readiness {
  state: "ready" | "progressing" | "failed";
  reason: string;
  stuck: boolean;
}
declare function readiness(object: Manifest): Readiness;
interface WaitOptions<T = KubeObject> extends CallOptions {
  for?: Goal<T>;
  timeout?: Duration;
  stuckTimeout?: Duration;
}
declare function waitFor(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options: WaitOptions & {
    for: "deleted";
  },
): Promise<void>;
declare function waitFor<T = KubeObject>(
  cluster: Cluster,
  targets:
    | readonly Target[]
    | (Selection & {
      name?: never;
      metadata?: never;
    }),
  options?: WaitOptions<Served<T>> & {
    for?: Exclude<Goal<Served<T>>, "deleted">;
  },
): Promise<Served<NoInfer<T>>[]>;
declare function waitFor<T = KubeObject>(
  cluster: Cluster,
  target:
    | `${string}/${string}`
    | (Selection & {
      name: string;
    })
    | (Manifest & {
      metadata: object;
    }),
  options?: WaitOptions<Served<T>> & {
    for?: Exclude<Goal<Served<T>>, "deleted">;
  },
): Promise<Served<NoInfer<T>>>;
declare function waitFor<T = KubeObject>(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options?: WaitOptions<Served<T>>,
): Promise<Served<NoInfer<T>> | Served<NoInfer<T>>[] | undefined>;
type DataKind =
  | "Namespace"
  | "Project"
  | "CustomResourceDefinition"
  | "PersistentVolume"
  | "PersistentVolumeClaim"
  | "VolumeSnapshot"
  | "VolumeSnapshotContent"
  | "DataVolume"
  | "VirtualMachine"
  | "VirtualMachinePool"
  | "StatefulSet";
interface InputOptions extends CallOptions {
  defaults?: ManifestDefaults;
  labelSelector?: LabelSelector;
  appendHash?: boolean;
}
type Strategy = "three-way" | "server-side" | "patch" | "replace";
interface ApplyOptions extends BodyOptions, InputOptions {
  strategy?: Strategy;
  patchTypes?: readonly ("strategic" | "merge")[];
  forceConflicts?: boolean;
  create?: boolean;
  wait?: boolean | Goal;
  stuckTimeout?: Duration;
  prune?: string;
  recreate?: boolean;
  allowDataLoss?: readonly DataKind[];
  continueOnError?: boolean;
  concurrency?: number;
}
declare function apply(
  cluster: Cluster,
  objects: Manifest | readonly Manifest[],
  options?: ApplyOptions,
): Promise<Report>;
interface DeleteOptions extends WriteOptions {
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
  gracePeriodSeconds?: number;
}
interface SelectOptions extends CallOptions {
  all?: boolean;
}
interface RemoveOptions extends DeleteOptions, InputOptions, SelectOptions {
  wait?: boolean;
  continueOnError?: boolean;
}
declare function remove(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options?: RemoveOptions,
): Promise<Report>;
interface Gke {
  readonly project: string;
  readonly location: string;
  readonly cluster: string;
  readonly signal?: AbortSignal;
}
type GkeCredentials = "application-default" | {
  keyFile: string;
} | {
  key: string | Fields;
} | {
  machineAccount: string;
} | {
  accessToken: string | (() => string | Promise<string>);
};
interface GkeEndpoints {
  container?: string;
  compute?: string;
  token?: string;
}
interface ConnectGkeOptions {
  project?: string;
  location: string;
  cluster: string;
  credentials?: GkeCredentials;
  scopes?: readonly string[];
  endpoints?: GkeEndpoints;
  userAgent?: string;
  signal?: AbortSignal;
}
declare function connectGke(options: ConnectGkeOptions): Gke;
interface NodePoolConfig {
  machineType?: string;
  diskSizeGb?: number;
  diskType?: string;
  imageType?: string;
  labels?: Record<string, string>;
  taints?: readonly {
    key: string;
    value?: string;
    effect: "NO_SCHEDULE" | "PREFER_NO_SCHEDULE" | "NO_EXECUTE";
  }[];
  tags?: readonly string[];
  oauthScopes?: readonly string[];
  serviceAccount?: string;
  spot?: boolean;
  [field: string]: Untyped;
}
interface NodePoolSettings {
  name: string;
  initialNodeCount?: number;
  version?: string;
  locations?: readonly string[];
  config?: NodePoolConfig;
  autoscaling?: {
    enabled?: boolean;
    minNodeCount?: number;
    maxNodeCount?: number;
    totalMinNodeCount?: number;
    totalMaxNodeCount?: number;
    [field: string]: Untyped;
  };
  management?: {
    autoRepair?: boolean;
    autoUpgrade?: boolean;
  };
  [field: string]: Untyped;
}
interface DesiredNodePool extends NodePoolSettings {
  nodeCount?: number;
}
interface NodePool extends NodePoolSettings {
  status?: string;
  instanceGroupUrls?: readonly string[];
}
interface NodePoolChange {
  field: string;
  before?: unknown;
  after: unknown;
}
interface NodePoolStep {
  call:
    | "create"
    | "recreate"
    | "setManagement"
    | "setAutoscaling"
    | "update"
    | "setSize"
    | "delete";
  summary: string;
  changes: NodePoolChange[];
  replacesNodes: boolean;
  body?: Fields;
}
interface NodePoolPlan {
  steps: NodePoolStep[];
  warnings: string[];
}
interface NodePoolResult extends Result<NodePool> {
  steps: NodePoolStep[];
}
interface LoadNodePoolsOptions {
  signal?: AbortSignal;
}
declare function loadNodePools(
  sources: string | URL | readonly (string | URL)[],
  options?: LoadNodePoolsOptions,
): Promise<DesiredNodePool[]>;
interface PlanNodePoolOptions {
  targetSizes?: readonly number[];
}
declare function planNodePool(
  live: NodePool | undefined | null,
  desired: DesiredNodePool,
  options?: PlanNodePoolOptions,
): NodePoolPlan;
interface NodePoolReadOptions {
  signal?: AbortSignal;
  onEvent?: (event: KeelsonEvent) => void;
  timeout?: Duration;
}
interface NodePoolWriteOptions extends NodePoolReadOptions {
  dryRun?: boolean;
  timeout?: Duration;
  wait?: true;
}
declare function getNodePool(
  gke: Gke,
  name: string,
  options?: NodePoolReadOptions,
): Promise<NodePool | undefined>;
declare function listNodePools(gke: Gke, options?: NodePoolReadOptions): Promise<NodePool[]>;
interface ApplyNodePoolOptions extends NodePoolWriteOptions {
  recreate?: boolean;
}
interface ResizeNodePoolOptions extends NodePoolWriteOptions {
  force?: boolean;
}
declare function applyNodePool(
  gke: Gke,
  desired: DesiredNodePool,
  options?: ApplyNodePoolOptions,
): Promise<NodePoolResult>;
declare function resizeNodePool(
  gke: Gke,
  name: string,
  nodeCount: number,
  options?: ResizeNodePoolOptions,
): Promise<NodePoolResult>;
declare function removeNodePool(
  gke: Gke,
  name: string,
  options?: NodePoolWriteOptions,
): Promise<NodePoolResult>;
interface VmDiskDevice {
  disk?: {
    bus?: "virtio" | "sata" | "scsi" | "usb";
    readonly?: boolean;
    pciAddress?: string;
  };
  cdrom?: {
    bus?: "sata" | "scsi" | "usb";
    readonly?: boolean;
    tray?: "open" | "closed";
  };
  lun?: {
    bus?: "virtio" | "sata" | "scsi" | "usb";
    readonly?: boolean;
    reservation?: boolean;
  };
  bootOrder?: number;
  serial?: string;
  cache?: "none" | "writethrough" | "writeback";
  io?: "native" | "threads";
  errorPolicy?: "stop" | "ignore" | "report" | "enospace";
  dedicatedIOThread?: boolean;
  shareable?: boolean;
  changedBlockTracking?: boolean;
  blockSize?: {
    custom?: {
      logical?: number;
      physical?: number;
      discardGranularity?: number;
    };
    matchVolume?: {
      enabled?: boolean;
    };
  };
  tag?: string;
}
interface VmDisk extends VmDiskDevice {
  name?: string;
  image?: string;
  pvc?: string;
  volume?: {
    containerDisk?: {
      image?: string;
      path?: string;
      imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
      imagePullSecret?: string;
    };
    persistentVolumeClaim?: {
      claimName: string;
      readOnly?: boolean;
      hotpluggable?: boolean;
    };
    dataVolume?: {
      name: string;
      hotpluggable?: boolean;
    };
    emptyDisk?: {
      capacity: string;
    };
    ephemeral?: {
      persistentVolumeClaim: {
        claimName: string;
      };
    };
    configMap?: {
      name: string;
      optional?: boolean;
      volumeLabel?: string;
    };
    secret?: {
      secretName: string;
      optional?: boolean;
      volumeLabel?: string;
    };
    serviceAccount?: {
      serviceAccountName: string;
    };
    sysprep?: {
      configMap?: {
        name: string;
      };
      secret?: {
        name: string;
      };
    };
    [source: string]: object | undefined;
  };
}
interface VmStorage {
  accessModes?:
    readonly ("ReadWriteOnce" | "ReadWriteMany" | "ReadOnlyMany" | "ReadWriteOncePod")[];
  storageClassName?: string;
  volumeMode?: "Filesystem" | "Block";
}
interface VmDataVolume extends VmDiskDevice, VmStorage {
  name?: string;
  http?: string;
  registry?: string;
  blank?: boolean;
  clone?: string;
  snapshot?: string;
  dataSource?: string;
  source?: Fields;
  sourceRef?: {
    kind: string;
    name: string;
    namespace?: string;
  };
  size?: string;
  pvc?: VmStorage & {
    storage: string;
  };
}
interface VmInterface {
  name?: string;
  multus?: string;
  network?: {
    pod?: {
      vmNetworkCIDR?: string;
      vmIPv6NetworkCIDR?: string;
    };
    multus?: {
      networkName: string;
      default?: boolean;
    };
    resourceClaim?: {
      claimName: string;
      requestName: string;
    };
  };
  masquerade?: Record<string, never>;
  bridge?: Record<string, never>;
  sriov?: Record<string, never>;
  passtBinding?: Record<string, never>;
  binding?: {
    name: string;
  };
  ports?: readonly (number | {
    port: number;
    protocol?: "TCP" | "UDP";
    name?: string;
  })[];
  portRanges?: readonly {
    start: number;
    end: number;
    protocol: "TCP" | "UDP";
  }[];
  model?: "virtio" | "e1000" | "e1000e" | "igb" | "ne2k_pci" | "pcnet" | "rtl8139";
  macAddress?: string;
  bootOrder?: number;
  pciAddress?: string;
  acpiIndex?: number;
  dhcpOptions?: Fields;
  state?: "up" | "down" | "absent";
  tag?: string;
}
interface VmCloudInit {
  user?: string;
  password?: string;
  sshKeys?: readonly string[];
  config?: Fields;
  userData?: string;
  secret?: string;
  networkData?: string;
  networkSecret?: string;
  configDrive?: boolean;
}
interface VmCloudInitSource {
  userData?: string;
  userDataBase64?: string;
  secretRef?: {
    name: string;
  };
  networkData?: string;
  networkDataBase64?: string;
  networkDataSecretRef?: {
    name: string;
  };
}
type VmAccessCredential = {
  sshSecret: string;
  users?: readonly string[];
} | {
  passwordSecret: string;
};
type VmRunStrategy = "Always" | "Halted" | "RerunOnFailure" | "Manual" | "Once" | "WaitAsReceiver";
type VmMatcher = string | {
  name: string;
  kind?: string;
} | {
  inferFromVolume: string;
  inferFromVolumeFailurePolicy?: "Reject" | "Ignore";
};
interface VmMatchExpression {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  values?: readonly string[];
}
interface VmPodRule {
  term: {
    matchLabels?: Record<string, string>;
    matchExpressions?: readonly VmMatchExpression[];
  };
  topologyKey?: string;
  weight?: number;
}
interface VmNodeRule {
  term: {
    matchExpressions?: readonly VmMatchExpression[];
    matchFields?: readonly VmMatchExpression[];
  };
  weight?: number;
}
interface VmAffinity<Rule> {
  hard?: readonly Rule[];
  soft?: readonly Rule[];
}
interface BuildVmOptions {
  name?: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  runStrategy?: VmRunStrategy;
  running?: boolean;
  instancetype?: VmMatcher;
  preference?: VmMatcher;
  memory?: string;
  memoryLimit?: string;
  guestMemory?: string;
  hugepageSize?: string;
  cpuShares?: number | string;
  cpuLimit?: number | string;
  cpuCores?: number;
  cpuSockets?: number;
  cpuThreads?: number;
  cpuModel?: string;
  cpuFeatures?: readonly (string | {
    name: string;
    policy?: "force" | "require" | "optional" | "disable" | "forbid";
  })[];
  architecture?: string;
  machineType?: string;
  bootloader?: "bios" | "efi" | "efi-secure";
  smbiosUuid?: string;
  headless?: boolean;
  tablets?: readonly {
    name: string;
    bus?: "virtio" | "usb";
  }[];
  image?: string;
  disks?: readonly VmDisk[];
  dataVolumes?: readonly VmDataVolume[];
  interfaces?: readonly VmInterface[];
  hostname?: string;
  subdomain?: string;
  cloudInit?: VmCloudInit;
  cloudInitNoCloud?: VmCloudInitSource;
  accessCredentials?: readonly VmAccessCredential[];
  nodeSelector?: Record<string, string>;
  tolerations?: readonly {
    key?: string;
    operator?: "Equal" | "Exists";
    value?: string;
    effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
    tolerationSeconds?: number;
  }[];
  affinity?: VmAffinity<VmPodRule>;
  antiAffinity?: VmAffinity<VmPodRule>;
  nodeAffinity?: VmAffinity<VmNodeRule>;
  evictionStrategy?: "None" | "LiveMigrate" | "LiveMigrateIfPossible" | "External";
  terminationGracePeriodSeconds?: number;
  definition?: Manifest;
  defaults?: {
    disks?: readonly Fields[];
    volumes?: readonly Fields[];
    interfaces?: readonly Fields[];
    networks?: readonly Fields[];
  };
}
interface VirtualMachine {
  apiVersion: "kubevirt.io/v1";
  kind: "VirtualMachine";
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    [field: string]: Untyped;
  };
  spec: {
    runStrategy: VmRunStrategy;
    template: {
      metadata: {
        labels: Record<string, string>;
        [field: string]: Untyped;
      };
      spec: {
        domain: {
          devices: Fields;
          [field: string]: Untyped;
        };
        [field: string]: Untyped;
      };
    };
    [field: string]: Untyped;
  };
}
declare function buildVm(options: BuildVmOptions): VirtualMachine;
interface VmToReplicaSetOptions {
  replicas?: number;
}
interface VmToPoolOptions extends VmToReplicaSetOptions {
  apiVersion?: "pool.kubevirt.io/v1beta1" | "pool.kubevirt.io/v1alpha1";
}
declare function vmToInstance(vm: Manifest): KubeObject;
declare function vmToReplicaSet(vm: Manifest, options?: VmToReplicaSetOptions): KubeObject;
declare function vmToPool(vm: Manifest, options?: VmToPoolOptions): KubeObject;
interface ProcessTemplateOptions {
  parameters?: Record<string, string>;
}
declare function processTemplate(template: Manifest, options?: ProcessTemplateOptions): Manifest[];
interface TemplateParameter {
  name: string;
  replaces?: string;
  value?: string;
  required?: boolean;
  generate?: "expression";
  from?: string;
  displayName?: string;
  description?: string;
}
interface WrapInTemplateOptions {
  namespace?: string;
  parameters?: readonly TemplateParameter[];
  labels?: Record<string, string>;
}
declare function wrapInTemplate(
  objects: Manifest | readonly Manifest[],
  name: string,
  options?: WrapInTemplateOptions,
): KubeObject;
type VmTarget = string | Partial<Selection> | Manifest;
interface VmLifecycleOptions extends WriteOptions, SelectOptions {
  wait?: boolean;
  stuckTimeout?: Duration;
}
interface MigrateVmOptions extends VmLifecycleOptions {
  nodeSelector?: Record<string, string>;
}
declare function migrateVm(
  cluster: Cluster,
  targets: VmTarget | readonly VmTarget[],
  options?: MigrateVmOptions,
): Promise<Report>;
declare function pauseVm(
  cluster: Cluster,
  targets: VmTarget | readonly VmTarget[],
  options?: VmLifecycleOptions,
): Promise<Report>;
declare function unpauseVm(
  cluster: Cluster,
  targets: VmTarget | readonly VmTarget[],
  options?: VmLifecycleOptions,
): Promise<Report>;
interface RestartVmOptions extends VmLifecycleOptions {
  force?: boolean;
}
declare function restartVm(
  cluster: Cluster,
  targets: VmTarget | readonly VmTarget[],
  options?: RestartVmOptions,
): Promise<Report>;
interface StartVmOptions extends VmLifecycleOptions {
  paused?: boolean;
}
declare function startVm(
  cluster: Cluster,
  targets: VmTarget | readonly VmTarget[],
  options?: StartVmOptions,
): Promise<Report>;
interface StopVmOptions extends VmLifecycleOptions {
  gracePeriodSeconds?: number;
}
declare function stopVm(
  cluster: Cluster,
  targets: VmTarget | readonly VmTarget[],
  options?: StopVmOptions,
): Promise<Report>;
declare class LockLostError extends UnfinishedError {
  name: string;
}
interface WithLockOptions extends CallOptions {
  namespace?: string;
  wait?: boolean;
  timeout?: Duration;
  leaseDuration?: Duration;
}
interface HeldLock {
  cluster: Cluster;
  signal: AbortSignal;
}
type LockResult<T> = {
  acquired: true;
  value: T;
} | {
  acquired: false;
  holder: string;
};
declare function withLock<T>(
  cluster: Cluster,
  name: string,
  work: (lock: HeldLock) => T | Promise<T>,
  options?: WithLockOptions,
): Promise<LockResult<T>>;
type NodeTarget = string | Partial<Selection> | Manifest;
interface OperationOptions extends WriteOptions, SelectOptions {
  wait?: boolean;
}
declare function cordon(
  cluster: Cluster,
  nodes: NodeTarget | readonly NodeTarget[],
  options?: OperationOptions,
): Promise<Report>;
declare function uncordon(
  cluster: Cluster,
  nodes: NodeTarget | readonly NodeTarget[],
  options?: OperationOptions,
): Promise<Report>;
interface DrainRules {
  force?: boolean;
  ignoreDaemonSets?: boolean;
  deleteEmptyDirData?: boolean;
  skipOverdueAfter?: Duration;
}
interface DrainOptions extends OperationOptions, DrainRules {
  wait?: boolean;
  podSelector?: LabelSelector;
  gracePeriodSeconds?: number;
  disableEviction?: boolean;
}
declare function drain(
  cluster: Cluster,
  nodes: NodeTarget | readonly NodeTarget[],
  options?: DrainOptions,
): Promise<Report>;
interface LogLine {
  pod: string;
  container: string;
  text: string;
}
interface LogOptions extends CallOptions {
  container?: string;
  allContainers?: boolean;
  tail?: number;
  since?: Duration | Date;
  previous?: boolean;
  timestamps?: boolean;
  timeout?: Duration;
}
declare function readLogs(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options?: LogOptions,
): Promise<LogLine[]>;
declare function followLogs(
  cluster: Cluster,
  target: Target | Partial<Selection>,
  options?: LogOptions,
): AsyncGenerator<LogLine, void>;
declare function restart(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options?: OperationOptions,
): Promise<Report>;
interface RollbackOptions extends OperationOptions {
  toRevision?: number;
}
declare function rollback(
  cluster: Cluster,
  targets: Target | readonly Target[],
  options?: RollbackOptions,
): Promise<Report>;
interface RunJobOptions extends WriteOptions {
  name?: string;
  wait?: boolean;
  stuckTimeout?: Duration;
  tail?: number;
}
interface JobResult extends Result {
  outcome: "succeeded" | "failed" | "unfinished";
  logs: LogLine[];
}
declare class JobFailedError extends FailedError {
  name: string;
  readonly result: JobResult;
  constructor(message: string, result: JobResult);
}
declare function runJob(
  cluster: Cluster,
  job: Target | readonly Target[],
  options?: RunJobOptions,
): Promise<JobResult>;
interface ScaleOptions extends OperationOptions {
  currentReplicas?: number;
}
declare function scale(
  cluster: Cluster,
  targets: Target | readonly Target[],
  replicas: number,
  options?: ScaleOptions,
): Promise<Report>;
interface TaintOptions extends OperationOptions {
  overwrite?: boolean;
  replace?: boolean;
}
declare function taint(
  cluster: Cluster,
  nodes: NodeTarget | readonly NodeTarget[],
  taints: string | readonly string[],
  options?: TaintOptions,
): Promise<Report>;
interface KubeSchedulerConfiguration {
  apiVersion: "kubescheduler.config.k8s.io/v1";
  kind: "KubeSchedulerConfiguration";
  clientConnection?: {
    kubeconfig: string;
  };
  profiles: {
    schedulerName: string;
    plugins: {
      [point in "preScore" | "score"]?: {
        disabled: {
          name: string;
        }[];
        enabled?: {
          name: string;
          weight: number;
        }[];
      };
    };
    pluginConfig: {
      name: string;
      args: Fields;
    }[];
  }[];
  extenders?: Fields[];
}
interface SchedulerProfileOptions {
  schedulerName?: string;
  kubeconfig?: string;
}
interface ConvertSchedulerPolicyOptions extends SchedulerProfileOptions {
  renameLabels?: Record<string, string>;
}
interface SchedulerConversion {
  config: KubeSchedulerConfiguration;
  warnings: string[];
}
declare function convertSchedulerPolicy(
  policy: Fields,
  options?: ConvertSchedulerPolicyOptions,
): SchedulerConversion;
interface SchedulerPredicate {
  name: string;
  argument?: {
    serviceAffinity?: {
      labels: string[];
    };
    labelsPresence?: {
      labels: string[];
      presence?: boolean;
    };
  };
}
interface SchedulerPriority {
  name: string;
  weight: number;
  argument?: {
    serviceAntiAffinity?: {
      label: string;
    };
    labelPreference?: {
      label: string;
      presence?: boolean;
    };
    requestedToCapacityRatioArguments?: {
      shape: {
        utilization: number;
        score: number;
      }[];
      resources?: {
        name: string;
        weight?: number;
      }[];
    };
  };
}
interface SchedulerPolicy {
  kind: "Policy";
  apiVersion: "v1";
  predicates: SchedulerPredicate[];
  priorities: SchedulerPriority[];
  extenders?: Fields[];
  hardPodAffinitySymmetricWeight?: number;
  alwaysCheckAllPredicates?: boolean;
}
interface OpenShiftRelease {
  deploymentType?: "origin" | "openshift-enterprise";
  version?: string;
}
interface SchedulerPrioritiesOptions extends OpenShiftRelease {
  zonesEnabled?: boolean;
  overrides?: readonly SchedulerPriority[] | null;
}
interface SchedulerPredicatesOptions extends OpenShiftRelease {
  regionsEnabled?: boolean;
  overrides?: readonly SchedulerPredicate[] | null;
}
interface SchedulerPolicyOptions
  extends
    Omit<SchedulerPrioritiesOptions, "overrides">,
    Omit<SchedulerPredicatesOptions, "overrides"> {
  overrides?: {
    priorities?: readonly SchedulerPriority[] | null;
    predicates?: readonly SchedulerPredicate[] | null;
  } | null;
}
declare function schedulerPriorities(options: SchedulerPrioritiesOptions): SchedulerPriority[];
declare function schedulerPredicates(options: SchedulerPredicatesOptions): SchedulerPredicate[];
declare function schedulerPolicy(options: SchedulerPolicyOptions): SchedulerPolicy;
declare function schedulerPrioritiesFromFacts(
  variables: Fields,
  options?: Pick<SchedulerPrioritiesOptions, "zonesEnabled">,
): SchedulerPriority[];
declare function schedulerPredicatesFromFacts(
  variables: Fields,
  options?: Pick<SchedulerPredicatesOptions, "regionsEnabled">,
): SchedulerPredicate[];
declare function schedulerPolicyFromFacts(
  variables: Fields,
  options?:
    & Pick<SchedulerPrioritiesOptions, "zonesEnabled">
    & Pick<SchedulerPredicatesOptions, "regionsEnabled">,
): SchedulerPolicy;
type SchedulerProfileName = "LowNodeUtilization" | "HighNodeUtilization" | "NoScoring";
declare function schedulerProfile(
  name: SchedulerProfileName,
  options?: SchedulerProfileOptions,
): KubeSchedulerConfiguration;
declare function main(args: readonly string[]): Promise<number>;
interface SandboxNode {
  name: string;
  labels?: Record<string, string>;
  allocatable?: Record<string, string | number>;
}
interface SandboxOptions {
  nodes?: readonly SandboxNode[];
  schedulerConfig?: object;
  controllers?: boolean;
  apiServerArgs?: readonly string[];
  handleSignals?: boolean;
  timeout?: Duration;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}
interface Sandbox extends AsyncDisposable {
  readonly kubeconfig: string;
  readonly server: string;
  readonly binaries: string;
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}
declare function startSandbox(options?: SandboxOptions): Promise<Sandbox>;

/** Today's function or class serves wherever the released one did. */
type Serves<Now extends Released, Released> = true;
type KeysOf<T> = T extends object ? keyof T : never;
/** A value of the released type still fits, and every field can still be named. */
type Keeps<Released extends Now, Now, _ extends never> = true;
type Lost<Released, Now> = Exclude<KeysOf<Released>, KeysOf<Now>>;

export type Values = [
  Serves<typeof now.ApiError, typeof ApiError>,
  Serves<typeof now.CancelledError, typeof CancelledError>,
  Serves<typeof now.ConnectionError, typeof ConnectionError>,
  Serves<typeof now.FailedError, typeof FailedError>,
  Serves<typeof now.InputError, typeof InputError>,
  Serves<typeof now.JobFailedError, typeof JobFailedError>,
  Serves<typeof now.KeelsonError, typeof KeelsonError>,
  Serves<typeof now.LockLostError, typeof LockLostError>,
  Serves<typeof now.ReportError, typeof ReportError>,
  Serves<typeof now.TimeoutError, typeof TimeoutError>,
  Serves<typeof now.UnfinishedError, typeof UnfinishedError>,
  Serves<typeof now.appendHash, typeof appendHash>,
  Serves<typeof now.apply, typeof apply>,
  Serves<typeof now.applyNodePool, typeof applyNodePool>,
  Serves<typeof now.buildConfigMap, typeof buildConfigMap>,
  Serves<typeof now.buildSecret, typeof buildSecret>,
  Serves<typeof now.buildVm, typeof buildVm>,
  Serves<typeof now.computeApplyPatch, typeof computeApplyPatch>,
  Serves<typeof now.connect, typeof connect>,
  Serves<typeof now.connectGke, typeof connectGke>,
  Serves<typeof now.convertSchedulerPolicy, typeof convertSchedulerPolicy>,
  Serves<typeof now.cordon, typeof cordon>,
  Serves<typeof now.drain, typeof drain>,
  Serves<typeof now.followLogs, typeof followLogs>,
  Serves<typeof now.formatDiff, typeof formatDiff>,
  Serves<typeof now.get<KubeObject>, typeof get<KubeObject>>,
  Serves<typeof now.get<Model>, typeof get<Model>>,
  Serves<typeof now.getNodePool, typeof getNodePool>,
  Serves<typeof now.list<KubeObject>, typeof list<KubeObject>>,
  Serves<typeof now.list<Model>, typeof list<Model>>,
  Serves<typeof now.listNodePools, typeof listNodePools>,
  Serves<typeof now.loadManifests, typeof loadManifests>,
  Serves<typeof now.loadNodePools, typeof loadNodePools>,
  Serves<typeof now.loadSchemas, typeof loadSchemas>,
  Serves<typeof cli.main, typeof main>,
  Serves<typeof now.migrateVm, typeof migrateVm>,
  Serves<typeof now.parseManifests, typeof parseManifests>,
  Serves<typeof now.patch, typeof patch>,
  Serves<typeof now.pauseVm, typeof pauseVm>,
  Serves<typeof now.planNodePool, typeof planNodePool>,
  Serves<typeof now.processTemplate, typeof processTemplate>,
  Serves<typeof now.pullSchemas, typeof pullSchemas>,
  Serves<typeof now.readLogs, typeof readLogs>,
  Serves<typeof now.readiness, typeof readiness>,
  Serves<typeof now.remove, typeof remove>,
  Serves<typeof now.removeNodePool, typeof removeNodePool>,
  Serves<typeof now.resizeNodePool, typeof resizeNodePool>,
  Serves<typeof now.restart, typeof restart>,
  Serves<typeof now.restartVm, typeof restartVm>,
  Serves<typeof now.rollback, typeof rollback>,
  Serves<typeof now.runJob, typeof runJob>,
  Serves<typeof now.saveSchemas, typeof saveSchemas>,
  Serves<typeof now.scale, typeof scale>,
  Serves<typeof now.schedulerPolicy, typeof schedulerPolicy>,
  Serves<typeof now.schedulerPolicyFromFacts, typeof schedulerPolicyFromFacts>,
  Serves<typeof now.schedulerPredicates, typeof schedulerPredicates>,
  Serves<typeof now.schedulerPredicatesFromFacts, typeof schedulerPredicatesFromFacts>,
  Serves<typeof now.schedulerPriorities, typeof schedulerPriorities>,
  Serves<typeof now.schedulerPrioritiesFromFacts, typeof schedulerPrioritiesFromFacts>,
  Serves<typeof now.schedulerProfile, typeof schedulerProfile>,
  Serves<typeof sandbox.startSandbox, typeof startSandbox>,
  Serves<typeof now.startVm, typeof startVm>,
  Serves<typeof now.stopVm, typeof stopVm>,
  Serves<typeof now.taint, typeof taint>,
  Serves<typeof now.threeWayMerge, typeof threeWayMerge>,
  Serves<typeof now.toYaml, typeof toYaml>,
  Serves<typeof now.uncordon, typeof uncordon>,
  Serves<typeof now.unpauseVm, typeof unpauseVm>,
  Serves<typeof now.validateManifests, typeof validateManifests>,
  Serves<typeof now.vmToInstance, typeof vmToInstance>,
  Serves<typeof now.vmToPool, typeof vmToPool>,
  Serves<typeof now.vmToReplicaSet, typeof vmToReplicaSet>,
  Serves<typeof now.waitFor, typeof waitFor>,
  Serves<typeof now.watch<KubeObject>, typeof watch<KubeObject>>,
  Serves<typeof now.watch<Model>, typeof watch<Model>>,
  Serves<typeof now.withLock, typeof withLock>,
  Serves<typeof now.wrapInTemplate, typeof wrapInTemplate>,
];

export type Types = [
  Keeps<Action, now.Action, Lost<Action, now.Action>>,
  Keeps<
    ApplyNodePoolOptions,
    now.ApplyNodePoolOptions,
    Lost<ApplyNodePoolOptions, now.ApplyNodePoolOptions>
  >,
  Keeps<ApplyOptions, now.ApplyOptions, Lost<ApplyOptions, now.ApplyOptions>>,
  Keeps<AsJson<Model>, now.AsJson<Model>, Lost<AsJson<Model>, now.AsJson<Model>>>,
  Keeps<BodyOptions, now.BodyOptions, Lost<BodyOptions, now.BodyOptions>>,
  Keeps<
    BuildConfigMapOptions,
    now.BuildConfigMapOptions,
    Lost<BuildConfigMapOptions, now.BuildConfigMapOptions>
  >,
  Keeps<
    BuildSecretOptions,
    now.BuildSecretOptions,
    Lost<BuildSecretOptions, now.BuildSecretOptions>
  >,
  Keeps<BuildVmOptions, now.BuildVmOptions, Lost<BuildVmOptions, now.BuildVmOptions>>,
  Keeps<CallOptions, now.CallOptions, Lost<CallOptions, now.CallOptions>>,
  Keeps<Cluster, now.Cluster, Lost<Cluster, now.Cluster>>,
  Keeps<
    ClusterResponse<string>,
    now.ClusterResponse<string>,
    Lost<ClusterResponse<string>, now.ClusterResponse<string>>
  >,
  Keeps<ConditionGoal, now.ConditionGoal, Lost<ConditionGoal, now.ConditionGoal>>,
  Keeps<ConnectGkeOptions, now.ConnectGkeOptions, Lost<ConnectGkeOptions, now.ConnectGkeOptions>>,
  Keeps<ConnectOptions, now.ConnectOptions, Lost<ConnectOptions, now.ConnectOptions>>,
  Keeps<
    ConvertSchedulerPolicyOptions,
    now.ConvertSchedulerPolicyOptions,
    Lost<ConvertSchedulerPolicyOptions, now.ConvertSchedulerPolicyOptions>
  >,
  Keeps<DataKind, now.DataKind, Lost<DataKind, now.DataKind>>,
  Keeps<DeleteOptions, now.DeleteOptions, Lost<DeleteOptions, now.DeleteOptions>>,
  Keeps<DesiredNodePool, now.DesiredNodePool, Lost<DesiredNodePool, now.DesiredNodePool>>,
  Keeps<Diff, now.Diff, Lost<Diff, now.Diff>>,
  Keeps<DrainOptions, now.DrainOptions, Lost<DrainOptions, now.DrainOptions>>,
  Keeps<DrainRules, now.DrainRules, Lost<DrainRules, now.DrainRules>>,
  Keeps<Duration, now.Duration, Lost<Duration, now.Duration>>,
  Keeps<Fields, now.Fields, Lost<Fields, now.Fields>>,
  Keeps<Gke, now.Gke, Lost<Gke, now.Gke>>,
  Keeps<GkeCredentials, now.GkeCredentials, Lost<GkeCredentials, now.GkeCredentials>>,
  Keeps<GkeEndpoints, now.GkeEndpoints, Lost<GkeEndpoints, now.GkeEndpoints>>,
  Keeps<Goal, now.Goal, Lost<Goal, now.Goal>>,
  Keeps<HeldLock, now.HeldLock, Lost<HeldLock, now.HeldLock>>,
  Keeps<InputOptions, now.InputOptions, Lost<InputOptions, now.InputOptions>>,
  Keeps<JobResult, now.JobResult, Lost<JobResult, now.JobResult>>,
  Keeps<JsonKey<"_from">, now.JsonKey<"_from">, Lost<JsonKey<"_from">, now.JsonKey<"_from">>>,
  Keeps<ReleasedEvent, now.KeelsonEvent, Lost<ReleasedEvent, now.KeelsonEvent>>,
  Keeps<KubeObject, now.KubeObject, Lost<KubeObject, now.KubeObject>>,
  Keeps<
    KubeSchedulerConfiguration,
    now.KubeSchedulerConfiguration,
    Lost<KubeSchedulerConfiguration, now.KubeSchedulerConfiguration>
  >,
  Keeps<LabelSelector, now.LabelSelector, Lost<LabelSelector, now.LabelSelector>>,
  Keeps<ListOptions, now.ListOptions, Lost<ListOptions, now.ListOptions>>,
  Keeps<
    LoadManifestsOptions,
    now.LoadManifestsOptions,
    Lost<LoadManifestsOptions, now.LoadManifestsOptions>
  >,
  Keeps<
    LoadNodePoolsOptions,
    now.LoadNodePoolsOptions,
    Lost<LoadNodePoolsOptions, now.LoadNodePoolsOptions>
  >,
  Keeps<
    LoadSchemasOptions,
    now.LoadSchemasOptions,
    Lost<LoadSchemasOptions, now.LoadSchemasOptions>
  >,
  Keeps<
    LockResult<string>,
    now.LockResult<string>,
    Lost<LockResult<string>, now.LockResult<string>>
  >,
  Keeps<LogLine, now.LogLine, Lost<LogLine, now.LogLine>>,
  Keeps<LogOptions, now.LogOptions, Lost<LogOptions, now.LogOptions>>,
  Keeps<Manifest, now.Manifest, Lost<Manifest, now.Manifest>>,
  Keeps<ManifestDefaults, now.ManifestDefaults, Lost<ManifestDefaults, now.ManifestDefaults>>,
  Keeps<MigrateVmOptions, now.MigrateVmOptions, Lost<MigrateVmOptions, now.MigrateVmOptions>>,
  Keeps<NodePool, now.NodePool, Lost<NodePool, now.NodePool>>,
  Keeps<NodePoolChange, now.NodePoolChange, Lost<NodePoolChange, now.NodePoolChange>>,
  Keeps<NodePoolConfig, now.NodePoolConfig, Lost<NodePoolConfig, now.NodePoolConfig>>,
  Keeps<NodePoolPlan, now.NodePoolPlan, Lost<NodePoolPlan, now.NodePoolPlan>>,
  Keeps<
    NodePoolReadOptions,
    now.NodePoolReadOptions,
    Lost<NodePoolReadOptions, now.NodePoolReadOptions>
  >,
  Keeps<NodePoolResult, now.NodePoolResult, Lost<NodePoolResult, now.NodePoolResult>>,
  Keeps<NodePoolSettings, now.NodePoolSettings, Lost<NodePoolSettings, now.NodePoolSettings>>,
  Keeps<NodePoolStep, now.NodePoolStep, Lost<NodePoolStep, now.NodePoolStep>>,
  Keeps<
    NodePoolWriteOptions,
    now.NodePoolWriteOptions,
    Lost<NodePoolWriteOptions, now.NodePoolWriteOptions>
  >,
  Keeps<NodeTarget, now.NodeTarget, Lost<NodeTarget, now.NodeTarget>>,
  Keeps<ObjectMeta, now.ObjectMeta, Lost<ObjectMeta, now.ObjectMeta>>,
  Keeps<ObjectRef, now.ObjectRef, Lost<ObjectRef, now.ObjectRef>>,
  Keeps<OpenShiftRelease, now.OpenShiftRelease, Lost<OpenShiftRelease, now.OpenShiftRelease>>,
  Keeps<OperationOptions, now.OperationOptions, Lost<OperationOptions, now.OperationOptions>>,
  Keeps<
    ParseManifestsOptions,
    now.ParseManifestsOptions,
    Lost<ParseManifestsOptions, now.ParseManifestsOptions>
  >,
  Keeps<PatchOptions, now.PatchOptions, Lost<PatchOptions, now.PatchOptions>>,
  Keeps<PatchType, now.PatchType, Lost<PatchType, now.PatchType>>,
  Keeps<
    PlanNodePoolOptions,
    now.PlanNodePoolOptions,
    Lost<PlanNodePoolOptions, now.PlanNodePoolOptions>
  >,
  Keeps<Problem, now.Problem, Lost<Problem, now.Problem>>,
  Keeps<
    ProcessTemplateOptions,
    now.ProcessTemplateOptions,
    Lost<ProcessTemplateOptions, now.ProcessTemplateOptions>
  >,
  Keeps<
    PullSchemasOptions,
    now.PullSchemasOptions,
    Lost<PullSchemasOptions, now.PullSchemasOptions>
  >,
  Keeps<Readiness, now.Readiness, Lost<Readiness, now.Readiness>>,
  Keeps<Refusal, now.Refusal, Lost<Refusal, now.Refusal>>,
  Keeps<RemoveOptions, now.RemoveOptions, Lost<RemoveOptions, now.RemoveOptions>>,
  Keeps<Report, now.Report, Lost<Report, now.Report>>,
  Keeps<RequestOptions, now.RequestOptions, Lost<RequestOptions, now.RequestOptions>>,
  Keeps<
    ResizeNodePoolOptions,
    now.ResizeNodePoolOptions,
    Lost<ResizeNodePoolOptions, now.ResizeNodePoolOptions>
  >,
  Keeps<RestartVmOptions, now.RestartVmOptions, Lost<RestartVmOptions, now.RestartVmOptions>>,
  Keeps<Result, now.Result, Lost<Result, now.Result>>,
  Keeps<RollbackOptions, now.RollbackOptions, Lost<RollbackOptions, now.RollbackOptions>>,
  Keeps<RunJobOptions, now.RunJobOptions, Lost<RunJobOptions, now.RunJobOptions>>,
  Keeps<Sandbox, sandbox.Sandbox, Lost<Sandbox, sandbox.Sandbox>>,
  Keeps<SandboxNode, sandbox.SandboxNode, Lost<SandboxNode, sandbox.SandboxNode>>,
  Keeps<SandboxOptions, sandbox.SandboxOptions, Lost<SandboxOptions, sandbox.SandboxOptions>>,
  Keeps<ScaleOptions, now.ScaleOptions, Lost<ScaleOptions, now.ScaleOptions>>,
  Keeps<
    SchedulerConversion,
    now.SchedulerConversion,
    Lost<SchedulerConversion, now.SchedulerConversion>
  >,
  Keeps<SchedulerPolicy, now.SchedulerPolicy, Lost<SchedulerPolicy, now.SchedulerPolicy>>,
  Keeps<
    SchedulerPolicyOptions,
    now.SchedulerPolicyOptions,
    Lost<SchedulerPolicyOptions, now.SchedulerPolicyOptions>
  >,
  Keeps<
    SchedulerPredicate,
    now.SchedulerPredicate,
    Lost<SchedulerPredicate, now.SchedulerPredicate>
  >,
  Keeps<
    SchedulerPredicatesOptions,
    now.SchedulerPredicatesOptions,
    Lost<SchedulerPredicatesOptions, now.SchedulerPredicatesOptions>
  >,
  Keeps<
    SchedulerPrioritiesOptions,
    now.SchedulerPrioritiesOptions,
    Lost<SchedulerPrioritiesOptions, now.SchedulerPrioritiesOptions>
  >,
  Keeps<SchedulerPriority, now.SchedulerPriority, Lost<SchedulerPriority, now.SchedulerPriority>>,
  Keeps<
    SchedulerProfileName,
    now.SchedulerProfileName,
    Lost<SchedulerProfileName, now.SchedulerProfileName>
  >,
  Keeps<
    SchedulerProfileOptions,
    now.SchedulerProfileOptions,
    Lost<SchedulerProfileOptions, now.SchedulerProfileOptions>
  >,
  Keeps<Schemas, now.Schemas, Lost<Schemas, now.Schemas>>,
  Keeps<SelectOptions, now.SelectOptions, Lost<SelectOptions, now.SelectOptions>>,
  Keeps<Selection, now.Selection, Lost<Selection, now.Selection>>,
  Keeps<Served<Model>, now.Served<Model>, Lost<Served<Model>, now.Served<Model>>>,
  Keeps<StartVmOptions, now.StartVmOptions, Lost<StartVmOptions, now.StartVmOptions>>,
  Keeps<StopVmOptions, now.StopVmOptions, Lost<StopVmOptions, now.StopVmOptions>>,
  Keeps<Strategy, now.Strategy, Lost<Strategy, now.Strategy>>,
  Keeps<TaintOptions, now.TaintOptions, Lost<TaintOptions, now.TaintOptions>>,
  Keeps<Target, now.Target, Lost<Target, now.Target>>,
  Keeps<TemplateParameter, now.TemplateParameter, Lost<TemplateParameter, now.TemplateParameter>>,
  Keeps<Untyped, now.Untyped, Lost<Untyped, now.Untyped>>,
  Keeps<
    ValidateManifestsOptions,
    now.ValidateManifestsOptions,
    Lost<ValidateManifestsOptions, now.ValidateManifestsOptions>
  >,
  Keeps<Validation, now.Validation, Lost<Validation, now.Validation>>,
  Keeps<ValidationFinding, now.ValidationFinding, Lost<ValidationFinding, now.ValidationFinding>>,
  Keeps<ValidationReport, now.ValidationReport, Lost<ValidationReport, now.ValidationReport>>,
  Keeps<VirtualMachine, now.VirtualMachine, Lost<VirtualMachine, now.VirtualMachine>>,
  Keeps<
    VmAccessCredential,
    now.VmAccessCredential,
    Lost<VmAccessCredential, now.VmAccessCredential>
  >,
  Keeps<
    VmAffinity<string>,
    now.VmAffinity<string>,
    Lost<VmAffinity<string>, now.VmAffinity<string>>
  >,
  Keeps<VmCloudInit, now.VmCloudInit, Lost<VmCloudInit, now.VmCloudInit>>,
  Keeps<VmCloudInitSource, now.VmCloudInitSource, Lost<VmCloudInitSource, now.VmCloudInitSource>>,
  Keeps<VmDataVolume, now.VmDataVolume, Lost<VmDataVolume, now.VmDataVolume>>,
  Keeps<VmDisk, now.VmDisk, Lost<VmDisk, now.VmDisk>>,
  Keeps<VmDiskDevice, now.VmDiskDevice, Lost<VmDiskDevice, now.VmDiskDevice>>,
  Keeps<VmInterface, now.VmInterface, Lost<VmInterface, now.VmInterface>>,
  Keeps<
    VmLifecycleOptions,
    now.VmLifecycleOptions,
    Lost<VmLifecycleOptions, now.VmLifecycleOptions>
  >,
  Keeps<VmMatchExpression, now.VmMatchExpression, Lost<VmMatchExpression, now.VmMatchExpression>>,
  Keeps<VmMatcher, now.VmMatcher, Lost<VmMatcher, now.VmMatcher>>,
  Keeps<VmNodeRule, now.VmNodeRule, Lost<VmNodeRule, now.VmNodeRule>>,
  Keeps<VmPodRule, now.VmPodRule, Lost<VmPodRule, now.VmPodRule>>,
  Keeps<VmRunStrategy, now.VmRunStrategy, Lost<VmRunStrategy, now.VmRunStrategy>>,
  Keeps<VmStorage, now.VmStorage, Lost<VmStorage, now.VmStorage>>,
  Keeps<VmTarget, now.VmTarget, Lost<VmTarget, now.VmTarget>>,
  Keeps<VmToPoolOptions, now.VmToPoolOptions, Lost<VmToPoolOptions, now.VmToPoolOptions>>,
  Keeps<
    VmToReplicaSetOptions,
    now.VmToReplicaSetOptions,
    Lost<VmToReplicaSetOptions, now.VmToReplicaSetOptions>
  >,
  Keeps<WaitOptions, now.WaitOptions, Lost<WaitOptions, now.WaitOptions>>,
  Keeps<WatchEvent, now.WatchEvent, Lost<WatchEvent, now.WatchEvent>>,
  Keeps<WatchOptions, now.WatchOptions, Lost<WatchOptions, now.WatchOptions>>,
  Keeps<WithLockOptions, now.WithLockOptions, Lost<WithLockOptions, now.WithLockOptions>>,
  Keeps<
    WrapInTemplateOptions,
    now.WrapInTemplateOptions,
    Lost<WrapInTemplateOptions, now.WrapInTemplateOptions>
  >,
  Keeps<WriteOptions, now.WriteOptions, Lost<WriteOptions, now.WriteOptions>>,
];
