// The functions of calls.ts, each loaded on its first call.

import type * as calls from "./calls.ts";
import { deferred, deferredGenerator } from "./core/deferred.ts";

export { CommandFailedError } from "./containers/exec_result.ts";
export { LockLostError } from "./lock/errors.ts";
export { JobFailedError } from "./operations/job_result.ts";

export const loadManifests = deferred(
  () => import("./manifests/load_manifests.ts"),
  "loadManifests",
);
export const pullSchemas = deferred(() => import("./cluster/pull_schemas.ts"), "pullSchemas");
export const buildConfigMap = deferred(
  () => import("./manifests/builders/build.ts"),
  "buildConfigMap",
);
export const buildSecret = deferred(() => import("./manifests/builders/build.ts"), "buildSecret");
export const buildCronJob = deferred(
  () => import("./manifests/cron_job/build_cron_job.ts"),
  "buildCronJob",
);
export const connect = deferred(() => import("./cluster/connect.ts"), "connect");
export const canI = deferred(() => import("./cluster/can_i.ts"), "canI");
export const get = deferred(() => import("./cluster/get.ts"), "get");
export const list = deferred(() => import("./cluster/list.ts"), "list");
export const patch = deferred(() => import("./cluster/patch.ts"), "patch");
export const watch = deferredGenerator(() => import("./cluster/watch.ts"), "watch");
export const waitFor = deferred(() => import("./wait/wait_for.ts"), "waitFor");
export const apply = deferred(() => import("./apply/apply.ts"), "apply");
export const remove = deferred(() => import("./apply/remove.ts"), "remove");
export const removeSet = deferred(() => import("./apply/remove_set.ts"), "removeSet");
export const copyFrom = deferred(() => import("./containers/copy.ts"), "copyFrom");
export const copyTo = deferred(() => import("./containers/copy.ts"), "copyTo");
export const exec = deferred(() => import("./containers/exec.ts"), "exec");
export const portForward = deferred(() => import("./containers/port_forward.ts"), "portForward");
export const withLock = deferred(() => import("./lock/with_lock.ts"), "withLock");
export const cordon = deferred(() => import("./operations/cordon.ts"), "cordon");
export const uncordon = deferred(() => import("./operations/cordon.ts"), "uncordon");
export const drain = deferred(() => import("./operations/drain.ts"), "drain");
export const annotate = deferred(() => import("./operations/label.ts"), "annotate");
export const label = deferred(() => import("./operations/label.ts"), "label");
export const followLogs = deferredGenerator(() => import("./operations/logs.ts"), "followLogs");
export const readLogs = deferred(() => import("./operations/logs.ts"), "readLogs");
export const restart = deferred(() => import("./operations/restart.ts"), "restart");
export const rollback = deferred(() => import("./operations/rollback.ts"), "rollback");
export const runJob = deferred(() => import("./operations/run_job.ts"), "runJob");
export const scale = deferred(() => import("./operations/scale.ts"), "scale");
export const setImage = deferred(() => import("./operations/set_image.ts"), "setImage");
export const taint = deferred(() => import("./operations/taint.ts"), "taint");
export const update = deferred(() => import("./operations/update.ts"), "update");

// Not `deferred`, whose copy of the report could not be reverted.
export const revert: typeof calls.revert = async (cluster, report, options) =>
  await (await import("./apply/revert/revert.ts")).revert(cluster, report, options);
