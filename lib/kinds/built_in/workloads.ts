import { type Kind, kindsOf } from "../kind.ts";
import type { BuiltIn, Namespaced, SpecAndStatus } from "../models.ts";

const apps = kindsOf("apps/v1");
const autoscaling = kindsOf("autoscaling/v2");
const batch = kindsOf("batch/v1");
const node = kindsOf("node.k8s.io/v1");
const policy = kindsOf("policy/v1");
const resource = kindsOf("resource.k8s.io/v1");
const scheduling = kindsOf("scheduling.k8s.io/v1");

/** @internal */
type Template = "spec.template.spec" | "spec.template.spec.containers.image";
/** @internal */
type Workload = Namespaced | SpecAndStatus | Template;

/** An earlier template of a StatefulSet or DaemonSet. */
export const ControllerRevision: Kind<ControllerRevision, Namespaced> = apps("ControllerRevision");
/** The manifest of a ControllerRevision. */
export type ControllerRevision = BuiltIn<"apps/v1", "ControllerRevision">;

/** One pod on each node. */
export const DaemonSet: Kind<DaemonSet, Workload> = apps("DaemonSet");
/** The manifest of a DaemonSet. */
export type DaemonSet = BuiltIn<"apps/v1", "DaemonSet">;

/** Interchangeable pods, with rolling updates. */
export const Deployment: Kind<Deployment, Workload | "spec.replicas"> = apps("Deployment");
/** The manifest of a Deployment. */
export type Deployment = BuiltIn<"apps/v1", "Deployment">;

/** The pods of one of a Deployment's revisions. */
export const ReplicaSet: Kind<ReplicaSet, Namespaced | SpecAndStatus | "spec.replicas"> = apps(
  "ReplicaSet",
);
/** The manifest of a ReplicaSet. */
export type ReplicaSet = BuiltIn<"apps/v1", "ReplicaSet">;

/** Pods that each keep a name and storage. */
export const StatefulSet: Kind<StatefulSet, Workload | "spec.replicas"> = apps("StatefulSet");
/** The manifest of a StatefulSet. */
export type StatefulSet = BuiltIn<"apps/v1", "StatefulSet">;

/** Scales a workload by its metrics. */
export const HorizontalPodAutoscaler: Kind<
  HorizontalPodAutoscaler,
  Namespaced | SpecAndStatus | "spec.minReplicas"
> = autoscaling("HorizontalPodAutoscaler");
/** The manifest of a HorizontalPodAutoscaler. */
export type HorizontalPodAutoscaler = BuiltIn<
  "autoscaling/v2",
  "HorizontalPodAutoscaler",
  "V2HorizontalPodAutoscaler"
>;

/** Starts Jobs on a schedule. */
export const CronJob: Kind<
  CronJob,
  Namespaced | SpecAndStatus | "spec.suspend" | `spec.jobTemplate.${"spec" | Template}`
> = batch("CronJob");
/** The manifest of a CronJob. */
export type CronJob = BuiltIn<"batch/v1", "CronJob">;

/** Pods that run to completion. */
export const Job: Kind<Job, Workload> = batch("Job");
/** The manifest of a Job. */
export type Job = BuiltIn<"batch/v1", "Job">;

/** A container runtime that pods can ask for. */
export const RuntimeClass: Kind<RuntimeClass> = node("RuntimeClass");
/** The manifest of a RuntimeClass. */
export type RuntimeClass = BuiltIn<"node.k8s.io/v1", "RuntimeClass">;

/** How many pods may be evicted at once. */
export const PodDisruptionBudget: Kind<PodDisruptionBudget, Namespaced | SpecAndStatus> = policy(
  "PodDisruptionBudget",
);
/** The manifest of a PodDisruptionBudget. */
export type PodDisruptionBudget = BuiltIn<"policy/v1", "PodDisruptionBudget">;

/** A category of devices that can be claimed. */
export const DeviceClass: Kind<DeviceClass> = resource("DeviceClass");
/** The manifest of a DeviceClass. */
export type DeviceClass = BuiltIn<"resource.k8s.io/v1", "DeviceClass">;

/** A request for devices. */
export const ResourceClaim: Kind<ResourceClaim, Namespaced | "status"> = resource("ResourceClaim");
/** The manifest of a ResourceClaim. */
export type ResourceClaim = BuiltIn<
  "resource.k8s.io/v1",
  "ResourceClaim",
  "ResourceV1ResourceClaim"
>;

/** Makes a ResourceClaim for each pod. */
export const ResourceClaimTemplate: Kind<ResourceClaimTemplate, Namespaced> = resource(
  "ResourceClaimTemplate",
);
/** The manifest of a ResourceClaimTemplate. */
export type ResourceClaimTemplate = BuiltIn<"resource.k8s.io/v1", "ResourceClaimTemplate">;

/** The devices that a driver offers. */
export const ResourceSlice: Kind<ResourceSlice> = resource("ResourceSlice");
/** The manifest of a ResourceSlice. */
export type ResourceSlice = BuiltIn<"resource.k8s.io/v1", "ResourceSlice">;

/** A named priority for pods. */
export const PriorityClass: Kind<PriorityClass, "value"> = scheduling("PriorityClass");
/** The manifest of a PriorityClass. */
export type PriorityClass = BuiltIn<"scheduling.k8s.io/v1", "PriorityClass">;
