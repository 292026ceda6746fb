// The functions of calls.ts, each loaded on its first call.

import { deferred } from "../core/deferred.ts";

export const migrateVm = deferred(() => import("./lifecycle/migrate.ts"), "migrateVm");
export const pauseVm = deferred(() => import("./lifecycle/pause.ts"), "pauseVm");
export const unpauseVm = deferred(() => import("./lifecycle/pause.ts"), "unpauseVm");
export const restartVm = deferred(() => import("./lifecycle/restart.ts"), "restartVm");
export const startVm = deferred(() => import("./lifecycle/start.ts"), "startVm");
export const stopVm = deferred(() => import("./lifecycle/stop.ts"), "stopVm");
