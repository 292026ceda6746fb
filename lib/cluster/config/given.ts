// What the options of `connect` say in place of a kubeconfig, or over one.
import { Buffer } from "node:buffer";
import { Entry } from "./entry.ts";
import type { ResolvedContext } from "./kubeconfig.ts";
import type { Issuer } from "./renewing.ts";

/** Whom to act as, if the login may impersonate them. */
export interface Impersonation {
  /** Such as `jane` or `system:serviceaccount:shop:deployer`. */
  user: string;
  /** The groups to act in. */
  groups?: readonly string[];
  /** The user's UID. */
  uid?: string;
}

const LABEL = "the options of connect";
/** How the dashes that PEM starts with begin in base64. */
const BASE64_PEM = "LS0tLS";

export function givenContext(server: string, token?: string, ca?: string): ResolvedContext {
  const url = server.includes("://") ? server.trim() : `https://${server.trim()}`;
  const cluster = new Entry(LABEL, { server: url, ...ca && authorityField(ca.trim()) });
  if (token && /^http:/i.test(url)) {
    throw cluster.error("a token is never sent over plain http; use an https server");
  }
  return { cluster, user: new Entry(LABEL, { token }) };
}

function authorityField(ca: string): Record<string, string> {
  const data = ca.includes("-----BEGIN ") ? Buffer.from(ca).toString("base64") : undefined;
  return data || ca.startsWith(BASE64_PEM)
    ? { "certificate-authority-data": data ?? ca }
    : { "certificate-authority": ca };
}

/** Replaces all of the context's own impersonation, whose groups would widen the user's rights. */
export function impersonate(context: ResolvedContext, as: string | Impersonation): ResolvedContext {
  const { user, groups, uid }: Impersonation = typeof as === "string" ? { user: as } : as;
  const { user: { label, fields, file }, ownIssuer } = context;
  const replaced = { as: user, "as-groups": groups, "as-uid": uid, "as-user-extra": undefined };
  return {
    ...context,
    user: new Entry(label, { ...fields, ...replaced }, file),
    ownIssuer: ownIssuer && withoutImpersonation(ownIssuer),
  };
}

function withoutImpersonation(issue: Issuer): Issuer {
  return async (refused, wanted) => {
    const grant = await issue(refused, wanted);
    const kept = Object.entries(grant.headers).filter(([name]) => !name.startsWith("impersonate-"));
    return { ...grant, headers: Object.fromEntries(kept) };
  };
}
