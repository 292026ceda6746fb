import { getOwn } from "../core/json.ts";
import { didYouMean } from "../core/suggest.ts";

const PREFIX = "https://www.googleapis.com/auth/";

// The API knows only URLs. These are the short names that gcloud and Terraform take.
const GKE_DEFAULT = "devstorage.read_only logging.write service.management.readonly servicecontrol";
const ALIASES = {
  "bigquery": "bigquery",
  "cloud-platform": "cloud-platform",
  "cloud-source-repos": "source.full_control",
  "cloud-source-repos-ro": "source.read_only",
  "compute-ro": "compute.readonly",
  "compute-rw": "compute",
  "datastore": "datastore",
  "default": `${GKE_DEFAULT} monitoring.write pubsub trace.append`,
  "gke-default": `${GKE_DEFAULT} monitoring trace.append`,
  "logging-write": "logging.write",
  "monitoring": "monitoring",
  "monitoring-read": "monitoring.read",
  "monitoring-write": "monitoring.write",
  "pubsub": "pubsub",
  "service-control": "servicecontrol",
  "service-management": "service.management.readonly",
  "sql": "sqlservice",
  "sql-admin": "sqlservice.admin",
  "storage-full": "devstorage.full_control",
  "storage-ro": "devstorage.read_only",
  "storage-rw": "devstorage.read_write",
  "taskqueue": "taskqueue",
  "trace": "trace.append",
  "trace-append": "trace.append",
  "trace-ro": "trace.readonly",
  "useraccounts-ro": "cloud.useraccounts.readonly",
  "useraccounts-rw": "cloud.useraccounts",
  "userinfo-email": "userinfo.email",
};

const ADDED_BY_GKE = ["logging.write", "monitoring", "monitoring.write"];

/** The URLs that the aliases stand for, each once. Anything else is returned as it is. */
export function expandScopes(scopes: readonly string[]): string[] {
  const expand = (scope: string): string[] =>
    getOwn(ALIASES, scope)?.split(" ").map((suffix: string) => PREFIX + suffix) ?? [scope];
  return [...new Set(scopes.flatMap(expand))];
}

/** What is wrong with `scope`, if anything. */
export function scopeFault(scope: string): string | undefined {
  if (getOwn(ALIASES, scope) || /^https:\/\/\S+$/.test(scope)) return undefined;
  const advice = didYouMean(scope, Object.keys(ALIASES));
  return `expected a scope's URL or an alias such as cloud-platform, received "${scope}"${advice}`;
}

export function sameScopes(live: readonly string[], desired: readonly string[]): boolean {
  const isGranted = (scope: string): boolean =>
    live.includes(scope) ||
    (scope === `${PREFIX}monitoring.write` && live.includes(`${PREFIX}monitoring`));
  const isExpected = (scope: string): boolean =>
    desired.includes(scope) || ADDED_BY_GKE.some((suffix) => scope === PREFIX + suffix);
  return desired.every(isGranted) && live.every(isExpected);
}
