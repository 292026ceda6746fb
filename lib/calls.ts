// The types and docs of the calls that read files or reach a cluster. Scripts run deferred_calls.ts.

// Loading and building
export { loadManifests, type LoadManifestsOptions } from "./manifests/load_manifests.ts";
export { buildConfigMap, buildSecret } from "./builders/build.ts";
export type { BuildConfigMapOptions, BuildSecretOptions } from "./builders/options.ts";
export { buildCronJob } from "./builders/cron_job/build_cron_job.ts";
export type { BuildCronJobOptions } from "./builders/cron_job/options.ts";

// Connecting and reading
export type { Cluster, ClusterResponse, RequestOptions } from "./cluster/cluster.ts";
export type { Impersonation } from "./cluster/config/given.ts";
export { connect, type ConnectOptions } from "./cluster/connect.ts";
export { canI, type CanIOptions } from "./cluster/can_i.ts";
export { get } from "./cluster/get.ts";
export { list, type ListOptions } from "./cluster/list.ts";
export { pullSchemas, type PullSchemasOptions } from "./cluster/pull_schemas.ts";
export type {
  AsJson,
  DraftOf,
  JsonKey,
  ObjectOf,
  PatchOf,
  Served,
  TypedTarget,
} from "./core/typed_target.ts";
export type { Selection, Target } from "./cluster/target.ts";
export { watch, type WatchEvent, type WatchOptions } from "./cluster/watch.ts";
export type { BodyOptions, PatchType, Validation } from "./cluster/write.ts";

// Waiting
export type { ConditionGoal, Goal } from "./wait/goal.ts";
export type { ReadinessOptions, StuckOptions } from "./wait/options.ts";
export { waitFor, type WaitOptions } from "./wait/wait_for.ts";

// Applying and removing
export { apply } from "./apply/apply.ts";
export type { DataKind } from "./apply/input/data_kinds.ts";
export type { DeleteOptions } from "./run/delete.ts";
export type { ApplyOptions, InputOptions, RevertOptions, Strategy } from "./apply/input/options.ts";
export { remove, type RemoveOptions } from "./apply/remove.ts";
export { revert } from "./apply/revert.ts";
export type { SelectOptions } from "./run/select.ts";

// Areas that keep their own list of exports
export * from "./containers/mod.ts";
export * from "./lock/mod.ts";
export * from "./operations/mod.ts";
export * from "./release/mod.ts";
