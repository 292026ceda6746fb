// The functions of calls.ts, each loaded on its first call.

import { deferred } from "../core/deferred.ts";

export const migrateVm = /* @__PURE__ */ deferred(
  () => import("./lifecycle/migrate.ts"),
  "migrateVm",
);
export const pauseVm = /* @__PURE__ */ deferred(() => import("./lifecycle/pause.ts"), "pauseVm");
export const unpauseVm = /* @__PURE__ */ deferred(
  () => import("./lifecycle/pause.ts"),
  "unpauseVm",
);
export const restartVm = /* @__PURE__ */ deferred(
  () => import("./lifecycle/restart.ts"),
  "restartVm",
);
export const startVm = /* @__PURE__ */ deferred(() => import("./lifecycle/start.ts"), "startVm");
export const stopVm = /* @__PURE__ */ deferred(() => import("./lifecycle/stop.ts"), "stopVm");
