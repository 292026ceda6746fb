/**
 * Drive Kubernetes from a short script: converge a cluster, learn exactly what changed, and wait
 * until it works.
 *
 * @example Deploy a folder of manifests
 * ```ts ignore
 * import { apply, connect, loadManifests } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * const report = await apply(cluster, await loadManifests("deploy/"), { wait: true });
 * console.log(report.changed ? "deployed" : "already up to date");
 * ```
 *
 * @module
 */

// The areas that are entry points too
export * from "./lib/gke/mod.ts";
export * from "./lib/kubevirt/mod.ts";
export * from "./lib/merge/mod.ts";
export * from "./lib/scheduler/mod.ts";

// Errors, reports and their printers
export * from "./lib/core/mod.ts";
export { progressListener } from "./lib/core/progress_listener.ts";
export { formatRef } from "./lib/core/ref.ts";
export { formatReport, type FormatReportOptions } from "./lib/merge/format_report.ts";

// Manifests
export { appendHash } from "./lib/manifests/append_hash.ts";
export { loadManifests, type LoadManifestsOptions } from "./lib/manifests/load_manifests.ts";
export type { ManifestDefaults } from "./lib/manifests/normalize.ts";
export { parseManifests, type ParseManifestsOptions } from "./lib/manifests/parse_manifests.ts";
export { toYaml } from "./lib/manifests/yaml.ts";

// Builders and offline validation
export { pullSchemas, type PullSchemasOptions } from "./lib/cluster/pull_schemas.ts";
export { generateKinds, type GenerateKindsOptions } from "./lib/kinds/generate_kinds.ts";
export { buildConfigMap, buildSecret } from "./lib/manifests/builders/build.ts";
export type {
  BuildConfigMapOptions,
  BuildSecretOptions,
} from "./lib/manifests/builders/options.ts";
export { buildCronJob } from "./lib/manifests/cron_job/build_cron_job.ts";
export type { BuildCronJobOptions } from "./lib/manifests/cron_job/options.ts";
export type { ValidationFinding } from "./lib/manifests/validation/findings.ts";
export {
  loadSchemas,
  type LoadSchemasOptions,
  saveSchemas,
  type Schemas,
} from "./lib/manifests/validation/schema_file.ts";
export {
  validateManifests,
  type ValidateManifestsOptions,
  type ValidationReport,
} from "./lib/manifests/validation/validate_manifests.ts";

// Connecting and reading
export type { Cluster, ClusterResponse, RequestOptions } from "./lib/cluster/cluster.ts";
export type { Impersonation } from "./lib/cluster/config/given.ts";
export { connect, type ConnectOptions } from "./lib/cluster/connect.ts";
export { canI, type CanIOptions } from "./lib/cluster/can_i.ts";
export { get } from "./lib/cluster/get.ts";
export { list, type ListOptions } from "./lib/cluster/list.ts";
export { patch, type PatchOptions } from "./lib/cluster/patch.ts";
export type { AsJson, JsonKey, Served } from "./lib/core/served.ts";
export type { Selection, Target } from "./lib/cluster/target.ts";
export type { DraftOf, ObjectOf, PatchOf, TypedTarget } from "./lib/core/typed_target.ts";
export { watch, type WatchEvent, type WatchOptions } from "./lib/cluster/watch.ts";
export type { BodyOptions, PatchType, Validation } from "./lib/cluster/write.ts";

// Waiting
export type { ConditionGoal, Goal } from "./lib/wait/goal.ts";
export type { ReadinessOptions } from "./lib/wait/options.ts";
export { readiness } from "./lib/wait/readiness.ts";
export type { Readiness } from "./lib/wait/verdict.ts";
export { waitFor, type WaitOptions } from "./lib/wait/wait_for.ts";

// Applying and removing
export { apply } from "./lib/apply/apply.ts";
export type { DataKind } from "./lib/apply/data_guard.ts";
export type { DeleteOptions } from "./lib/run/delete.ts";
export type { ApplyOptions, InputOptions, Strategy } from "./lib/apply/options.ts";
export { remove, type RemoveOptions } from "./lib/apply/remove.ts";
export { removeSet, type RemoveSetOptions } from "./lib/apply/remove_set.ts";
export type { RevertOptions } from "./lib/apply/revert/reversal.ts";
export { revert } from "./lib/apply/revert/revert.ts";
export type { SelectOptions } from "./lib/run/select.ts";

// Areas that keep their own list of exports
export * from "./lib/containers/mod.ts";
export * from "./lib/lock/mod.ts";
export * from "./lib/operations/mod.ts";
