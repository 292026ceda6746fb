import { defineKind, type Kind } from "../kind.ts";
import type { BuiltIn, SpecAndStatus } from "../models.ts";

/** Expressions that change objects as they are written. */
export const MutatingAdmissionPolicy: Kind<MutatingAdmissionPolicy, "spec"> = defineKind(
  "admissionregistration.k8s.io/v1",
  "MutatingAdmissionPolicy",
);
/** The manifest of a MutatingAdmissionPolicy. */
export type MutatingAdmissionPolicy = BuiltIn<
  "admissionregistration.k8s.io/v1",
  "MutatingAdmissionPolicy"
>;

/** Puts a MutatingAdmissionPolicy into force. */
export const MutatingAdmissionPolicyBinding: Kind<MutatingAdmissionPolicyBinding, "spec"> =
  defineKind("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicyBinding");
/** The manifest of a MutatingAdmissionPolicyBinding. */
export type MutatingAdmissionPolicyBinding = BuiltIn<
  "admissionregistration.k8s.io/v1",
  "MutatingAdmissionPolicyBinding"
>;

/** Webhooks that change objects as they are written. */
export const MutatingWebhookConfiguration: Kind<MutatingWebhookConfiguration> = defineKind(
  "admissionregistration.k8s.io/v1",
  "MutatingWebhookConfiguration",
);
/** The manifest of a MutatingWebhookConfiguration. */
export type MutatingWebhookConfiguration = BuiltIn<
  "admissionregistration.k8s.io/v1",
  "MutatingWebhookConfiguration"
>;

/** Expressions that accept or refuse writes. */
export const ValidatingAdmissionPolicy: Kind<ValidatingAdmissionPolicy, SpecAndStatus> = defineKind(
  "admissionregistration.k8s.io/v1",
  "ValidatingAdmissionPolicy",
);
/** The manifest of a ValidatingAdmissionPolicy. */
export type ValidatingAdmissionPolicy = BuiltIn<
  "admissionregistration.k8s.io/v1",
  "ValidatingAdmissionPolicy"
>;

/** Puts a ValidatingAdmissionPolicy into force. */
export const ValidatingAdmissionPolicyBinding: Kind<ValidatingAdmissionPolicyBinding> = defineKind(
  "admissionregistration.k8s.io/v1",
  "ValidatingAdmissionPolicyBinding",
);
/** The manifest of a ValidatingAdmissionPolicyBinding. */
export type ValidatingAdmissionPolicyBinding = BuiltIn<
  "admissionregistration.k8s.io/v1",
  "ValidatingAdmissionPolicyBinding"
>;

/** Webhooks that accept or refuse writes. */
export const ValidatingWebhookConfiguration: Kind<ValidatingWebhookConfiguration> = defineKind(
  "admissionregistration.k8s.io/v1",
  "ValidatingWebhookConfiguration",
);
/** The manifest of a ValidatingWebhookConfiguration. */
export type ValidatingWebhookConfiguration = BuiltIn<
  "admissionregistration.k8s.io/v1",
  "ValidatingWebhookConfiguration"
>;

/** Adds a kind to the cluster. */
export const CustomResourceDefinition: Kind<CustomResourceDefinition, "status"> = defineKind(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
);
/** The manifest of a CustomResourceDefinition. */
export type CustomResourceDefinition = BuiltIn<
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition"
>;

/** Says which server answers for a version of an API. */
export const APIService: Kind<APIService, SpecAndStatus> = defineKind(
  "apiregistration.k8s.io/v1",
  "APIService",
);
/** The manifest of an APIService. */
export type APIService = BuiltIn<"apiregistration.k8s.io/v1", "APIService">;

/** Sorts requests into priority levels. */
export const FlowSchema: Kind<FlowSchema, SpecAndStatus> = defineKind(
  "flowcontrol.apiserver.k8s.io/v1",
  "FlowSchema",
);
/** The manifest of a FlowSchema. */
export type FlowSchema = BuiltIn<"flowcontrol.apiserver.k8s.io/v1", "FlowSchema">;

/** A share of the API server's capacity. */
export const PriorityLevelConfiguration: Kind<PriorityLevelConfiguration, SpecAndStatus> =
  defineKind("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration");
/** The manifest of a PriorityLevelConfiguration. */
export type PriorityLevelConfiguration = BuiltIn<
  "flowcontrol.apiserver.k8s.io/v1",
  "PriorityLevelConfiguration"
>;
