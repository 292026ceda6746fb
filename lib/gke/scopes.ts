import { getOwn } from "../core/json.ts";
import { didYouMean } from "../core/suggest.ts";

const PREFIX = "https://www.googleapis.com/auth/";

// The API knows only URLs. These are the short names that gcloud and Terraform take.
const ALIASES = {
  "bigquery": "bigquery",
  "cloud-platform": "cloud-platform",
  "compute-ro": "compute.readonly",
  "compute-rw": "compute",
  "datastore": "datastore",
  "logging-write": "logging.write",
  "monitoring": "monitoring",
  "monitoring-write": "monitoring.write",
  "pubsub": "pubsub",
  "service-control": "servicecontrol",
  "service-management": "service.management.readonly",
  "storage-full": "devstorage.full_control",
  "storage-ro": "devstorage.read_only",
  "storage-rw": "devstorage.read_write",
  "trace": "trace.append",
  "userinfo-email": "userinfo.email",
};

const ADDED_BY_GKE = ["logging.write", "monitoring", "monitoring.write"];

/** The URL that an alias stands for. Anything else is returned as it is. */
export function expandScope(scope: string): string {
  const suffix = getOwn(ALIASES, scope);
  return suffix ? PREFIX + suffix : scope;
}

/** What is wrong with `scope`, if anything. */
export function scopeFault(scope: string): string | undefined {
  if (/^https:\/\/\S+$/.test(expandScope(scope))) return undefined;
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
