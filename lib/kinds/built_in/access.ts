import { defineKind, type Kind } from "../kind.ts";
import type { BuiltIn, Namespaced } from "../models.ts";

/** A request for a certificate. */
export const CertificateSigningRequest: Kind<CertificateSigningRequest, "status"> = defineKind(
  "certificates.k8s.io/v1",
  "CertificateSigningRequest",
);
/** The manifest of a CertificateSigningRequest. */
export type CertificateSigningRequest = BuiltIn<
  "certificates.k8s.io/v1",
  "CertificateSigningRequest"
>;

/** Permissions that can be granted anywhere. */
export const ClusterRole: Kind<ClusterRole> = defineKind(
  "rbac.authorization.k8s.io/v1",
  "ClusterRole",
);
/** The manifest of a ClusterRole. */
export type ClusterRole = BuiltIn<"rbac.authorization.k8s.io/v1", "ClusterRole">;

/** Grants a ClusterRole in every namespace. */
export const ClusterRoleBinding: Kind<ClusterRoleBinding> = defineKind(
  "rbac.authorization.k8s.io/v1",
  "ClusterRoleBinding",
);
/** The manifest of a ClusterRoleBinding. */
export type ClusterRoleBinding = BuiltIn<"rbac.authorization.k8s.io/v1", "ClusterRoleBinding">;

/** Permissions in one namespace. */
export const Role: Kind<Role, Namespaced> = defineKind("rbac.authorization.k8s.io/v1", "Role");
/** The manifest of a Role. */
export type Role = BuiltIn<"rbac.authorization.k8s.io/v1", "Role">;

/** Grants a role in one namespace. */
export const RoleBinding: Kind<RoleBinding, Namespaced> = defineKind(
  "rbac.authorization.k8s.io/v1",
  "RoleBinding",
);
/** The manifest of a RoleBinding. */
export type RoleBinding = BuiltIn<"rbac.authorization.k8s.io/v1", "RoleBinding">;
