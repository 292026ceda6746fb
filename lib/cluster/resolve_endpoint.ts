import type { KubeConfig } from "@kubernetes/client-node";
import { check } from "../core/check.ts";
import { DNS_LABEL } from "../core/rules.ts";
import { selectFromKubeConfig, toKubeConfig } from "./config/client_node.ts";
import { resolveCredentials } from "./config/credentials.ts";
import { givenContext, impersonate, type Impersonation } from "./config/given.ts";
import type { ResolvedContext } from "./config/kubeconfig.ts";
import { locate, type LocateOptions } from "./config/locate.ts";
import { resolveRoute } from "./config/server.ts";
import type { Endpoint } from "./endpoint.ts";

export interface ResolveEndpointOptions extends LocateOptions {
  kubeconfig?: string | KubeConfig;
  namespace?: string;
  server?: string;
  token?: string;
  ca?: string;
  as?: string | Impersonation;
}

/** Finds and checks the configuration. It sends nothing and runs no plugin. */
export async function resolveEndpoint(options: ResolveEndpointOptions = {}): Promise<Endpoint> {
  const { as, signal } = options;
  const found = await findContext(options);
  const chosen = as ? impersonate(found, as) : found;
  const namespace = options.namespace || chosen.namespace || "default";
  check("namespace", namespace, DNS_LABEL);
  const route = await resolveRoute(chosen);
  const credentials = await resolveCredentials(chosen, route, signal);
  const endpoint = { ...route, namespace, credentials };
  return { ...endpoint, kubeConfig: () => toKubeConfig(endpoint) };
}

async function findContext(options: ResolveEndpointOptions): Promise<ResolvedContext> {
  const { kubeconfig, context, server, token, ca } = options;
  if (server) return givenContext(server, token, ca);
  if (kubeconfig && typeof kubeconfig !== "string") {
    return selectFromKubeConfig(kubeconfig, context);
  }
  return await locate(kubeconfig, options);
}
