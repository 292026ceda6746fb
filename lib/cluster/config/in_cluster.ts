import { optionalVariable } from "../../core/environment.ts";
import { Entry } from "./entry.ts";
import type { ResolvedContext } from "./kubeconfig.ts";
import { decidingVariable, fileExists, readConfigText } from "./system.ts";

export const ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The pod's service account, or else the reason why there is none. */
export async function findInClusterAccount(folder: string): Promise<ResolvedContext | string> {
  const host = decidingVariable("KUBERNETES_SERVICE_HOST");
  if (!host) return "KUBERNETES_SERVICE_HOST is not set";
  const port = decidingVariable("KUBERNETES_SERVICE_PORT");
  if (!port) return "KUBERNETES_SERVICE_PORT is not set";
  const label = "the in-cluster account";
  const tokenFile = `${folder}/token`;
  if (!fileExists(tokenFile, label)) {
    return `${tokenFile} does not exist; check the pod's automountServiceAccountToken`;
  }
  const present = (name: string): string | undefined =>
    fileExists(`${folder}/${name}`, label) ? `${folder}/${name}` : undefined;
  const namespaceFile = present("namespace");
  return {
    cluster: new Entry(label, {
      server: `https://${host.includes(":") ? `[${host}]` : host}:${port}`,
      "certificate-authority": present("ca.crt"),
    }),
    user: new Entry(label, { tokenFile }),
    namespace: optionalVariable("POD_NAMESPACE") ??
      (namespaceFile && (await readConfigText(namespaceFile, label)).trim()),
  };
}
