import { type Kind, kindsOf } from "../kind.ts";
import type { BuiltIn, Namespaced, SpecAndStatus } from "../models.ts";

const discovery = kindsOf("discovery.k8s.io/v1");
const networking = kindsOf("networking.k8s.io/v1");

/** Some of the addresses behind a Service. */
export const EndpointSlice: Kind<EndpointSlice, Namespaced> = discovery("EndpointSlice");
/** The manifest of an EndpointSlice. */
export type EndpointSlice = BuiltIn<"discovery.k8s.io/v1", "EndpointSlice">;

/** Routes HTTP from outside the cluster to Services. */
export const Ingress: Kind<Ingress, Namespaced | SpecAndStatus> = networking("Ingress");
/** The manifest of an Ingress. */
export type Ingress = BuiltIn<"networking.k8s.io/v1", "Ingress">;

/** A controller that serves Ingresses. */
export const IngressClass: Kind<IngressClass, "spec"> = networking("IngressClass");
/** The manifest of an IngressClass. */
export type IngressClass = BuiltIn<"networking.k8s.io/v1", "IngressClass">;

/** An address that has been allocated. */
export const IPAddress: Kind<IPAddress> = networking("IPAddress");
/** The manifest of an IPAddress. */
export type IPAddress = BuiltIn<"networking.k8s.io/v1", "IPAddress">;

/** The traffic that pods may send and receive. */
export const NetworkPolicy: Kind<NetworkPolicy, Namespaced | "spec"> = networking("NetworkPolicy");
/** The manifest of a NetworkPolicy. */
export type NetworkPolicy = BuiltIn<"networking.k8s.io/v1", "NetworkPolicy">;

/** A range of addresses for Services. */
export const ServiceCIDR: Kind<ServiceCIDR, SpecAndStatus> = networking("ServiceCIDR");
/** The manifest of a ServiceCIDR. */
export type ServiceCIDR = BuiltIn<"networking.k8s.io/v1", "ServiceCIDR">;
