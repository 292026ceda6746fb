// The functions of calls.ts, each loaded on its first call.

import type * as calls from "./calls.ts";
import { deferred, deferredGenerator } from "./core/deferred.ts";

export { CommandFailedError } from "./containers/exec_result.ts";
export { LockLostError } from "./lock/errors.ts";
export { JobFailedError } from "./operations/job_result.ts";

export const loadManifests = /* @__PURE__ */ deferred(
  () => import("./manifests/load_manifests.ts"),
  "loadManifests",
);
export const loadChart = /* @__PURE__ */ deferred(
  () => import("./release/load_chart.ts"),
  "loadChart",
);
export const pullSchemas = /* @__PURE__ */ deferred(
  () => import("./cluster/pull_schemas.ts"),
  "pullSchemas",
);
export const buildConfigMap = /* @__PURE__ */ deferred(
  () => import("./builders/build.ts"),
  "buildConfigMap",
);
export const buildSecret = /* @__PURE__ */ deferred(
  () => import("./builders/build.ts"),
  "buildSecret",
);
export const buildCronJob = /* @__PURE__ */ deferred(
  () => import("./builders/cron_job/build_cron_job.ts"),
  "buildCronJob",
);
export const connect = /* @__PURE__ */ deferred(() => import("./cluster/connect.ts"), "connect");
export const canI = /* @__PURE__ */ deferred(() => import("./cluster/can_i.ts"), "canI");
export const get = /* @__PURE__ */ deferred(() => import("./cluster/get.ts"), "get");
export const list = /* @__PURE__ */ deferred(() => import("./cluster/list.ts"), "list");
export const patch = /* @__PURE__ */ deferred(() => import("./operations/patch.ts"), "patch");
export const watch = /* @__PURE__ */ deferredGenerator(() => import("./cluster/watch.ts"), "watch");
export const waitFor = /* @__PURE__ */ deferred(() => import("./wait/wait_for.ts"), "waitFor");
export const apply = /* @__PURE__ */ deferred(() => import("./apply/apply.ts"), "apply");
export const remove = /* @__PURE__ */ deferred(() => import("./apply/remove.ts"), "remove");
export const removeSet = /* @__PURE__ */ deferred(
  () => import("./release/remove_set.ts"),
  "removeSet",
);
export const release = /* @__PURE__ */ deferred(() => import("./release/release.ts"), "release");
export const releaseHistory = /* @__PURE__ */ deferred(
  () => import("./release/history.ts"),
  "releaseHistory",
);
export const rollbackRelease = /* @__PURE__ */ deferred(
  () => import("./release/history.ts"),
  "rollbackRelease",
);
export const copyFrom = /* @__PURE__ */ deferred(() => import("./containers/copy.ts"), "copyFrom");
export const copyTo = /* @__PURE__ */ deferred(() => import("./containers/copy.ts"), "copyTo");
export const exec = /* @__PURE__ */ deferred(() => import("./containers/exec.ts"), "exec");
export const portForward = /* @__PURE__ */ deferred(
  () => import("./containers/port_forward.ts"),
  "portForward",
);
export const withLock = /* @__PURE__ */ deferred(() => import("./lock/with_lock.ts"), "withLock");
export const cordon = /* @__PURE__ */ deferred(() => import("./operations/cordon.ts"), "cordon");
export const uncordon = /* @__PURE__ */ deferred(
  () => import("./operations/cordon.ts"),
  "uncordon",
);
export const drain = /* @__PURE__ */ deferred(() => import("./operations/drain.ts"), "drain");
export const annotate = /* @__PURE__ */ deferred(() => import("./operations/label.ts"), "annotate");
export const label = /* @__PURE__ */ deferred(() => import("./operations/label.ts"), "label");
export const followLogs = /* @__PURE__ */ deferredGenerator(
  () => import("./containers/logs.ts"),
  "followLogs",
);
export const readLogs = /* @__PURE__ */ deferred(() => import("./containers/logs.ts"), "readLogs");
export const replaceNodePool = /* @__PURE__ */ deferred(
  () => import("./operations/replace_node_pool.ts"),
  "replaceNodePool",
);
export const restart = /* @__PURE__ */ deferred(() => import("./operations/restart.ts"), "restart");
export const rollback = /* @__PURE__ */ deferred(
  () => import("./operations/rollback.ts"),
  "rollback",
);
export const runJob = /* @__PURE__ */ deferred(() => import("./operations/run_job.ts"), "runJob");
export const scale = /* @__PURE__ */ deferred(() => import("./operations/scale.ts"), "scale");
export const setImage = /* @__PURE__ */ deferred(
  () => import("./operations/set_image.ts"),
  "setImage",
);
export const taint = /* @__PURE__ */ deferred(() => import("./operations/taint.ts"), "taint");
export const update = /* @__PURE__ */ deferred(() => import("./operations/update.ts"), "update");

// Not `deferred`, whose copy of the report could not be reverted.
export const revert: typeof calls.revert = async (cluster, report, options) =>
  await (await import("./apply/revert.ts")).revert(cluster, report, options);
