import { optionalVariable } from "../../core/environment.ts";
import { InputError, listLines } from "../../core/errors.ts";
import { Entry } from "./entry.ts";
import { readKubeconfig, type ResolvedContext, selectContext } from "./kubeconfig.ts";
import {
  decidingVariable,
  fileExists,
  readConfigText,
  refuseContents,
  showPath,
} from "./system.ts";

export interface LocateOptions {
  context?: string;
  signal?: AbortSignal;
  /** Where a pod's service account is mounted. */
  accountFolder?: string;
}

const ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";
const WINDOWS = globalThis.process.platform === "win32";

/**
 * Looks where kubectl looks. Whatever the user has named must work: a mistyped path or context in
 * a pod must not turn a run against some other cluster into one against the pod's own.
 */
export async function locate(
  path: string | undefined,
  options: LocateOptions,
): Promise<ResolvedContext> {
  const { context, signal, accountFolder = ACCOUNT_FOLDER } = options;
  const named = path ? [path] : listedFiles();
  if (named.length > 0) {
    const found = named.filter((file) => fileExists(file, "the kubeconfig"));
    if (found.length > 0) return selectContext(await readKubeconfig(found, signal), context);
    const shown = named.map((file) => showPath(file)).join(", ");
    throw new InputError(
      path
        ? `Cannot read the kubeconfig: ${shown} does not exist`
        : `Cannot find any file that KUBECONFIG lists: ${shown}; correct or unset it`,
    );
  }

  const home = decidingVariable(WINDOWS ? "USERPROFILE" : "HOME");
  const file = `${home ?? "~"}/.kube/config`;
  const exists = home !== undefined && fileExists(file, "the kubeconfig");
  const config = await readKubeconfig(exists ? [file] : [], signal);
  const entries = config.cluster.size + config.user.size + config.context.size;
  if (config.currentContext || entries > 0) return selectContext(config, context);

  const account = context
    ? `it has no context ${JSON.stringify(context)}`
    : await findInClusterAccount(accountFolder);
  if (typeof account !== "string") return account;
  throw new InputError(
    listLines("Cannot find a cluster; name a kubeconfig, or set up one of these", [
      "KUBECONFIG: it is not set",
      `${file}: ${exists ? "it is empty" : home ? "it does not exist" : "there is no home folder"}`,
      `The in-cluster account: ${account}`,
    ]),
  );
}

function listedFiles(): string[] {
  const list = decidingVariable("KUBECONFIG") ?? "";
  const paths = list.split(WINDOWS ? ";" : ":");
  // The first piece of a kubeconfig's text, `apiVersion`, passes for a path.
  if (/\n|: |":/.test(list)) refuseContents(list, "KUBECONFIG");
  return [...new Set(paths.filter(Boolean))];
}

/** The pod's service account, or else the reason why there is none. */
async function findInClusterAccount(folder: string): Promise<ResolvedContext | string> {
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
