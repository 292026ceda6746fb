import type { Fields, Untyped } from "../core/object.ts";
import type { Report, Result } from "../core/result.ts";

/** The settings of a pool's machines: GKE's `NodeConfig`. */
export interface NodePoolConfig {
  /** Such as `e2-standard-4`. */
  machineType?: string;
  /** The size of the boot disk. */
  diskSizeGb?: number;
  /** Such as `pd-balanced`. */
  diskType?: string;
  /** Such as `COS_CONTAINERD`, in any case. */
  imageType?: string;
  /** The nodes' Kubernetes labels: the whole set. */
  labels?: Record<string, string>;
  /** The nodes' taints: the whole set. */
  taints?: readonly {
    key: string;
    value?: string;
    effect: "NO_SCHEDULE" | "PREFER_NO_SCHEDULE" | "NO_EXECUTE";
  }[];
  /** Network tags: the whole set. */
  tags?: readonly string[];
  /** URLs, or aliases such as `cloud-platform`. */
  oauthScopes?: readonly string[];
  /** The account that the nodes act as. */
  serviceAccount?: string;
  /** Whether the machines are Spot VMs. */
  spot?: boolean;
  /** `accelerators`, `kubeletConfig` and the rest. */
  [field: string]: Untyped;
}

/** What a wanted pool and a live one have in common. Names are those of GKE's REST API. */
export interface NodePoolSettings {
  /** Unique in the cluster. */
  name: string;
  /** Nodes per zone at creation. It never tells the present size. */
  initialNodeCount?: number;
  /** Such as `1.33` or `1.33.5-gke.1200000`; at creation also `latest`, or `-` for the cluster's. */
  version?: string;
  /** The zones that hold nodes. */
  locations?: readonly string[];
  /** The machines. */
  config?: NodePoolConfig;
  /** The autoscaler's limits, either per zone or in total. */
  autoscaling?: {
    enabled?: boolean;
    minNodeCount?: number;
    maxNodeCount?: number;
    totalMinNodeCount?: number;
    totalMaxNodeCount?: number;
    [field: string]: Untyped;
  };
  /** What GKE does to the nodes unasked. */
  management?: { autoRepair?: boolean; autoUpgrade?: boolean };
  /** `upgradeSettings`, `networkConfig` and the rest. */
  [field: string]: Untyped;
}

/** A pool as it should be. Whatever is left out is left alone. */
export interface DesiredNodePool extends NodePoolSettings {
  /** Nodes per zone, now. This field is Keelson's own, and is ignored while autoscaling is on. */
  nodeCount?: number;
}

/** A pool as GKE returns it, which is without the fields that are false, zero or empty. */
export interface NodePool extends NodePoolSettings {
  /** Such as `RUNNING`, `RECONCILING` or `ERROR`. */
  status?: string;
  /** One managed instance group for each zone. */
  instanceGroupUrls?: readonly string[];
}

/** One field that differs. */
export interface NodePoolChange {
  /** Its path, such as `config.machineType`. */
  field: string;
  /** The live value, if there is one. For `nodeCount`, a list if the zones differ. */
  before?: unknown;
  /** The value that it gets. */
  after: unknown;
}

/** One call to GKE or, for `recreate`, a deletion and then a creation. */
export interface NodePoolStep {
  /** The method of GKE's API. */
  call:
    | "create"
    | "recreate"
    | "setManagement"
    | "setAutoscaling"
    | "update"
    | "setSize"
    | "delete";
  /** What it does, as one line for a person to read. */
  summary: string;
  /** The fields that call for it. Empty for `create` and `delete`. */
  changes: NodePoolChange[];
  /** Whether to expect the present nodes to be replaced. */
  replacesNodes: boolean;
  /** The body of the request; for `recreate`, that of the creation. */
  body?: Fields;
}

/** The way from a live pool to the desired one. */
export interface NodePoolPlan {
  /** In the order to take them. Empty if the pool is as desired. */
  steps: NodePoolStep[];
  /** Differences that the plan leaves alone, and why. */
  warnings: string[];
}

/** The outcome of a write to a node pool. */
export interface NodePoolResult extends Result<NodePool> {
  /** The steps that were taken or, in a dry run, would be. */
  steps: NodePoolStep[];
}

/** The outcome of a write to several node pools. */
export interface NodePoolReport extends Report<NodePool> {
  /** One for each pool, in the order given. */
  results: NodePoolResult[];
}
