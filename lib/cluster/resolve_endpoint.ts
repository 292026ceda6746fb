import type { KubeConfig } from "@kubernetes/client-node";
import { check } from "../core/check.ts";
import { DNS_LABEL } from "../core/rules.ts";
import { selectFromKubeConfig, toKubeConfig } from "./config/client_node.ts";
import { resolveCredentials } from "./config/credentials.ts";
import { locate, type LocateOptions } from "./config/locate.ts";
import { resolveRoute } from "./config/server.ts";
import type { Endpoint } from "./endpoint.ts";

export interface ResolveEndpointOptions extends LocateOptions {
  kubeconfig?: string | KubeConfig;
  namespace?: string;
}

/** Finds and checks the configuration. It sends nothing and runs no plugin. */
export async function resolveEndpoint(options: ResolveEndpointOptions = {}): Promise<Endpoint> {
  const { kubeconfig, context, signal } = options;
  const selection = kubeconfig && typeof kubeconfig !== "string"
    ? selectFromKubeConfig(kubeconfig, context)
    : await locate(kubeconfig, options);
  const namespace = options.namespace || selection.namespace || "default";
  check("namespace", namespace, DNS_LABEL);
  const route = await resolveRoute(selection);
  const credentials = await resolveCredentials(selection, route, signal);
  const endpoint = { ...route, namespace, credentials };
  return { ...endpoint, kubeConfig: () => toKubeConfig(endpoint) };
}
