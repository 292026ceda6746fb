import { type Kind, kindsOf } from "../kind.ts";
import type { BuiltIn, Namespaced, SpecAndStatus } from "../models.ts";

const core = kindsOf("v1");
const coordination = kindsOf("coordination.k8s.io/v1");
const events = kindsOf("events.k8s.io/v1");

/** Settings for pods to read. */
export const ConfigMap: Kind<ConfigMap, Namespaced> = core("ConfigMap");
/** The manifest of a ConfigMap. */
export type ConfigMap = BuiltIn<"v1", "ConfigMap">;

/** The addresses behind a Service, in the form that EndpointSlice replaces. */
export const Endpoints: Kind<Endpoints, Namespaced> = core("Endpoints");
/** The manifest of an Endpoints. */
export type Endpoints = BuiltIn<"v1", "Endpoints">;

/** Something that happened to an object. */
export const Event: Kind<Event, Namespaced> = core("Event");
/** The manifest of an Event. */
export type Event = BuiltIn<"v1", "Event", "CoreV1Event">;

/** Defaults and bounds for the resources of each pod or claim in a namespace. */
export const LimitRange: Kind<LimitRange, Namespaced | "spec"> = core("LimitRange");
/** The manifest of a LimitRange. */
export type LimitRange = BuiltIn<"v1", "LimitRange">;

/** A scope for names, quotas and permissions. */
export const Namespace: Kind<Namespace, SpecAndStatus | "status.phase"> = core("Namespace");
/** The manifest of a Namespace. */
export type Namespace = BuiltIn<"v1", "Namespace">;

/** A machine that runs pods. */
export const Node: Kind<Node, SpecAndStatus> = core("Node");
/** The manifest of a Node. */
export type Node = BuiltIn<"v1", "Node">;

/** A piece of storage. */
export const PersistentVolume: Kind<PersistentVolume, SpecAndStatus | "status.phase"> = core(
  "PersistentVolume",
);
/** The manifest of a PersistentVolume. */
export type PersistentVolume = BuiltIn<"v1", "PersistentVolume">;

/** A request for storage. */
export const PersistentVolumeClaim: Kind<
  PersistentVolumeClaim,
  Namespaced | SpecAndStatus | "status.phase"
> = core("PersistentVolumeClaim");
/** The manifest of a PersistentVolumeClaim. */
export type PersistentVolumeClaim = BuiltIn<"v1", "PersistentVolumeClaim">;

/** Containers that run together on one node. */
export const Pod: Kind<Pod, Namespaced | SpecAndStatus | "spec.containers.image" | "status.phase"> =
  core("Pod");
/** The manifest of a Pod. */
export type Pod = BuiltIn<"v1", "Pod">;

/** A stored description of a pod. */
export const PodTemplate: Kind<PodTemplate, Namespaced | "template"> = core("PodTemplate");
/** The manifest of a PodTemplate. */
export type PodTemplate = BuiltIn<"v1", "PodTemplate">;

/** The forerunner of ReplicaSet. */
export const ReplicationController: Kind<
  ReplicationController,
  Namespaced | SpecAndStatus | "spec.replicas"
> = core("ReplicationController");
/** The manifest of a ReplicationController. */
export type ReplicationController = BuiltIn<"v1", "ReplicationController">;

/** Bounds on what a whole namespace may use. */
export const ResourceQuota: Kind<ResourceQuota, Namespaced | SpecAndStatus> = core("ResourceQuota");
/** The manifest of a ResourceQuota. */
export type ResourceQuota = BuiltIn<"v1", "ResourceQuota">;

/** Passwords, tokens and keys. */
export const Secret: Kind<Secret, Namespaced | "type"> = core("Secret");
/** The manifest of a Secret. */
export type Secret = BuiltIn<"v1", "Secret">;

/** One name and address for a set of pods. */
export const Service: Kind<Service, Namespaced | SpecAndStatus | "spec.type"> = core("Service");
/** The manifest of a Service. */
export type Service = BuiltIn<"v1", "Service">;

/** An identity for pods. */
export const ServiceAccount: Kind<ServiceAccount, Namespaced> = core("ServiceAccount");
/** The manifest of a ServiceAccount. */
export type ServiceAccount = BuiltIn<"v1", "ServiceAccount">;

/** A lock or a heartbeat. */
export const Lease: Kind<Lease, Namespaced | "spec"> = coordination("Lease");
/** The manifest of a Lease. */
export type Lease = BuiltIn<"coordination.k8s.io/v1", "Lease">;

/** An Event, as the API `events.k8s.io` spells it. */
export const EventsV1Event: Kind<EventsV1Event, Namespaced> = events("Event");
/** The manifest of an Event. */
export type EventsV1Event = BuiltIn<"events.k8s.io/v1", "Event", "EventsV1Event">;
