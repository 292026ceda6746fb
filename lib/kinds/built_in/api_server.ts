import { type Kind, kindsOf } from "../kind.ts";
import type { BuiltIn, SpecAndStatus } from "../models.ts";

const admission = kindsOf("admissionregistration.k8s.io/v1");
const extensions = kindsOf("apiextensions.k8s.io/v1");
const registration = kindsOf("apiregistration.k8s.io/v1");
const flowControl = kindsOf("flowcontrol.apiserver.k8s.io/v1");

/** @internal */
type Admission<Name extends string> = BuiltIn<"admissionregistration.k8s.io/v1", Name>;

/** Expressions that change objects as they are written. */
export const MutatingAdmissionPolicy: Kind<MutatingAdmissionPolicy, "spec"> = admission(
  "MutatingAdmissionPolicy",
);
/** The manifest of a MutatingAdmissionPolicy. */
export type MutatingAdmissionPolicy = Admission<"MutatingAdmissionPolicy">;

/** Puts a MutatingAdmissionPolicy into force. */
export const MutatingAdmissionPolicyBinding: Kind<MutatingAdmissionPolicyBinding, "spec"> =
  admission("MutatingAdmissionPolicyBinding");
/** The manifest of a MutatingAdmissionPolicyBinding. */
export type MutatingAdmissionPolicyBinding = Admission<"MutatingAdmissionPolicyBinding">;

/** Webhooks that change objects as they are written. */
export const MutatingWebhookConfiguration: Kind<MutatingWebhookConfiguration> = admission(
  "MutatingWebhookConfiguration",
);
/** The manifest of a MutatingWebhookConfiguration. */
export type MutatingWebhookConfiguration = Admission<"MutatingWebhookConfiguration">;

/** Expressions that accept or refuse writes. */
export const ValidatingAdmissionPolicy: Kind<ValidatingAdmissionPolicy, SpecAndStatus> = admission(
  "ValidatingAdmissionPolicy",
);
/** The manifest of a ValidatingAdmissionPolicy. */
export type ValidatingAdmissionPolicy = Admission<"ValidatingAdmissionPolicy">;

/** Puts a ValidatingAdmissionPolicy into force. */
export const ValidatingAdmissionPolicyBinding: Kind<ValidatingAdmissionPolicyBinding> = admission(
  "ValidatingAdmissionPolicyBinding",
);
/** The manifest of a ValidatingAdmissionPolicyBinding. */
export type ValidatingAdmissionPolicyBinding = Admission<"ValidatingAdmissionPolicyBinding">;

/** Webhooks that accept or refuse writes. */
export const ValidatingWebhookConfiguration: Kind<ValidatingWebhookConfiguration> = admission(
  "ValidatingWebhookConfiguration",
);
/** The manifest of a ValidatingWebhookConfiguration. */
export type ValidatingWebhookConfiguration = Admission<"ValidatingWebhookConfiguration">;

/** Adds a kind to the cluster. */
export const CustomResourceDefinition: Kind<CustomResourceDefinition, "status"> = extensions(
  "CustomResourceDefinition",
);
/** The manifest of a CustomResourceDefinition. */
export type CustomResourceDefinition = BuiltIn<
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition"
>;

/** Says which server answers for a version of an API. */
export const APIService: Kind<APIService, SpecAndStatus> = registration("APIService");
/** The manifest of an APIService. */
export type APIService = BuiltIn<"apiregistration.k8s.io/v1", "APIService">;

/** Sorts requests into priority levels. */
export const FlowSchema: Kind<FlowSchema, SpecAndStatus> = flowControl("FlowSchema");
/** The manifest of a FlowSchema. */
export type FlowSchema = BuiltIn<"flowcontrol.apiserver.k8s.io/v1", "FlowSchema">;

/** A share of the API server's capacity. */
export const PriorityLevelConfiguration: Kind<PriorityLevelConfiguration, SpecAndStatus> =
  flowControl("PriorityLevelConfiguration");
/** The manifest of a PriorityLevelConfiguration. */
export type PriorityLevelConfiguration = BuiltIn<
  "flowcontrol.apiserver.k8s.io/v1",
  "PriorityLevelConfiguration"
>;
