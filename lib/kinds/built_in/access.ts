import { type Kind, kindsOf } from "../kind.ts";
import type { BuiltIn, Namespaced } from "../models.ts";

const certificates = kindsOf("certificates.k8s.io/v1");
const rbac = kindsOf("rbac.authorization.k8s.io/v1");

/** A request for a certificate. */
export const CertificateSigningRequest: Kind<CertificateSigningRequest, "status"> = certificates(
  "CertificateSigningRequest",
);
/** The manifest of a CertificateSigningRequest. */
export type CertificateSigningRequest = BuiltIn<
  "certificates.k8s.io/v1",
  "CertificateSigningRequest"
>;

/** Permissions that can be granted anywhere. */
export const ClusterRole: Kind<ClusterRole> = rbac("ClusterRole");
/** The manifest of a ClusterRole. */
export type ClusterRole = BuiltIn<"rbac.authorization.k8s.io/v1", "ClusterRole">;

/** Grants a ClusterRole in every namespace. */
export const ClusterRoleBinding: Kind<ClusterRoleBinding> = rbac("ClusterRoleBinding");
/** The manifest of a ClusterRoleBinding. */
export type ClusterRoleBinding = BuiltIn<"rbac.authorization.k8s.io/v1", "ClusterRoleBinding">;

/** Permissions in one namespace. */
export const Role: Kind<Role, Namespaced> = rbac("Role");
/** The manifest of a Role. */
export type Role = BuiltIn<"rbac.authorization.k8s.io/v1", "Role">;

/** Grants a role in one namespace. */
export const RoleBinding: Kind<RoleBinding, Namespaced> = rbac("RoleBinding");
/** The manifest of a RoleBinding. */
export type RoleBinding = BuiltIn<"rbac.authorization.k8s.io/v1", "RoleBinding">;
