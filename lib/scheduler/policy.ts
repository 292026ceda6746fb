import type { Fields } from "../core/object.ts";

/** One filter of a {@link SchedulerPolicy}. */
export interface SchedulerPredicate {
  /** A built-in name such as `NoDiskConflict`, or any name for an entry with an `argument`. */
  name: string;
  /** Holds one key, which says what the entry does. */
  argument?: {
    /** Keeps a Service's pods on nodes that agree in these labels. */
    serviceAffinity?: { labels: string[] };
    /** Allows only nodes that have, or that lack, these labels. */
    labelsPresence?: { labels: string[]; presence?: boolean };
  };
}

/** One scorer of a {@link SchedulerPolicy}. */
export interface SchedulerPriority {
  /** A built-in name such as `NodeAffinityPriority`, or any name for an entry with an `argument`. */
  name: string;
  /** What its score is multiplied by. */
  weight: number;
  /** Holds one key, which says what the entry does. */
  argument?: {
    /** Spreads a Service's pods over the values of this node label. */
    serviceAntiAffinity?: { label: string };
    /** Prefers nodes that have, or that lack, this label. */
    labelPreference?: { label: string; presence?: boolean };
    /** Scores a node by how full it is, along a curve. */
    requestedToCapacityRatioArguments?: {
      shape: { utilization: number; score: number }[];
      resources?: { name: string; weight?: number }[];
    };
  };
}

/** The `scheduler.json` of OpenShift 3, which today's kube-scheduler no longer reads. */
export interface SchedulerPolicy {
  /** Always `Policy`. */
  kind: "Policy";
  /** Always `v1`. */
  apiVersion: "v1";
  /** What a node must pass. */
  predicates: SchedulerPredicate[];
  /** How the nodes that pass are ranked. */
  priorities: SchedulerPriority[];
  /** Web services that take part in scheduling. */
  extenders?: Fields[];
  /** How strongly a running pod's required affinity draws the pods that it matches. */
  hardPodAffinitySymmetricWeight?: number;
  /** Run every predicate, even after one has failed. */
  alwaysCheckAllPredicates?: boolean;
}
