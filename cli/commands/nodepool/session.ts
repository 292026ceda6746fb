import { Deadline } from "../../../lib/core/deadline.ts";
import type { Duration } from "../../../lib/core/duration.ts";
import { InputError } from "../../../lib/core/errors.ts";
import { stopOnSignals } from "../../../lib/core/signals.ts";
import { connectGke } from "../../../lib/gke/connect_gke.ts";
import type { Gke } from "../../../lib/gke/connection.ts";
import { type GkeCredentials, readCredentialFile } from "../../../lib/gke/credentials.ts";
import { type NodePoolWriteOptions, POOL_TIMEOUT } from "../../../lib/gke/pool_write.ts";
import type { Flags, FlagValues } from "../../command.ts";
import { WRITE_FLAGS } from "../../flags.ts";
import type { Printable } from "../../print_report.ts";
import { report, type ReportFlags } from "../../report.ts";

export const GKE_FLAGS = {
  project: { value: "ID", help: "The Google Cloud project (default $GCP_PROJECT)" },
  location: { value: "NAME", help: "The cluster's zone or region" },
  zone: { value: "NAME", help: "The same as --location" },
  region: { value: "NAME", help: "The same as --location" },
  cluster: { value: "NAME", help: "The GKE cluster" },
  "key-file": { value: "PATH", help: "Act as the service account of this JSON key" },
  "machine-account": {
    value: "ADDRESS",
    bare: "default",
    help: "Act as an account of the machine that this runs on",
  },
  "access-token-file": { value: "PATH", help: "Use the access token in this file" },
  scope: { value: "SCOPE", multiple: true, help: "A scope for the token (default cloud-platform)" },
  "user-agent": { value: "TEXT", help: "Added to the User-Agent header" },
  "container-endpoint": { value: "URL", help: "Another root for the GKE API" },
  "compute-endpoint": { value: "URL", help: "Another root for the Compute API" },
  "token-endpoint": { value: "URL", help: "Another address to exchange a key at" },
} as const satisfies Flags;

export const POOL_TIMEOUT_FLAGS = {
  timeout: { value: "DURATION", help: `Bounds the whole run (default ${POOL_TIMEOUT})` },
} as const satisfies Flags;

export const POOL_WRITE_FLAGS = {
  ...WRITE_FLAGS,
  wait: { help: "Adds nothing, since a write to a node pool always waits" },
  ...POOL_TIMEOUT_FLAGS,
  ...GKE_FLAGS,
} as const satisfies Flags;

type GkeFlags = FlagValues<typeof GKE_FLAGS>;

/** Runs `work` with a handle whose signal fires on SIGINT, on SIGTERM and after `timeout`. */
export async function withGke<T>(
  flags: GkeFlags,
  timeout: Duration,
  work: (gke: Gke) => Promise<T>,
): Promise<T> {
  const [location, other] = new Set([flags.location, flags.zone, flags.region].filter(Boolean));
  if (!location || other || !flags.cluster) {
    throw new InputError("Name the cluster with --cluster, and one zone or region with --location");
  }
  using deadline = new Deadline(timeout);
  stopOnSignals(deadline);
  return await work(connectGke({
    project: flags.project,
    location,
    cluster: flags.cluster,
    credentials: await credentialsOf(flags, deadline.signal),
    scopes: flags.scope,
    userAgent: flags["user-agent"],
    endpoints: {
      container: flags["container-endpoint"],
      compute: flags["compute-endpoint"],
      token: flags["token-endpoint"],
    },
    signal: deadline.signal,
  }));
}

/** Runs one write under the run's deadline, and prints its outcome. */
export function writeToGke<T extends Printable>(
  flags: GkeFlags & ReportFlags & { wait?: boolean },
  write: (gke: Gke, options: NodePoolWriteOptions) => Promise<T>,
): Promise<T> {
  if (flags.wait === false) throw new InputError("A write to a node pool always waits");
  return withGke(
    flags,
    flags.timeout ?? POOL_TIMEOUT,
    (gke) => report(flags, (options) => write(gke, { ...options, timeout: Infinity })),
  );
}

export function readName([name, ...others]: readonly string[]): string {
  if (name === undefined || others.length > 0) throw new InputError("Name one node pool");
  return name;
}

async function credentialsOf(
  flags: GkeFlags,
  signal: AbortSignal,
): Promise<GkeCredentials | undefined> {
  const { "key-file": keyFile, "machine-account": machineAccount } = flags;
  const tokenFile = flags["access-token-file"];
  if ([keyFile, machineAccount, tokenFile].filter(Boolean).length > 1) {
    throw new InputError("Give only one of --key-file, --machine-account and --access-token-file");
  }
  if (keyFile) return { keyFile };
  if (machineAccount) return { machineAccount };
  if (!tokenFile) return undefined;
  return { accessToken: await readCredentialFile(tokenFile, "The access token file", signal) };
}
