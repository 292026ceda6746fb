import type { KubeConfig } from "@kubernetes/client-node";
import { throwIfAborted } from "../core/deadline.ts";
import { InputError } from "../core/errors.ts";
import { isDnsLabel } from "../core/names.ts";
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
  throwIfAborted(signal);
  if (typeof (context ?? "") !== "string") {
    throw new InputError("Cannot use context: expected text");
  }
  const selection = kubeconfig && typeof kubeconfig !== "string"
    ? selectFromKubeConfig(kubeconfig, context)
    : await locate(kubeconfig, options);
  const namespace = options.namespace || selection.namespace || "default";
  if (typeof namespace !== "string" || !isDnsLabel(namespace)) {
    throw new InputError(
      `Cannot use "${namespace}" as a namespace: expected up to 63 lower-case letters, digits or -`,
    );
  }
  const route = await resolveRoute(selection);
  const credentials = await resolveCredentials(selection, route, signal);
  const endpoint = { ...route, namespace, credentials };
  return { ...endpoint, kubeConfig: () => toKubeConfig(endpoint) };
}
