// The types and docs of the calls that act on a cluster. Scripts run deferred_calls.ts.

export { migrateVm, type MigrateVmOptions } from "./lifecycle/migrate.ts";
export { pauseVm, unpauseVm } from "./lifecycle/pause.ts";
export { restartVm, type RestartVmOptions } from "./lifecycle/restart.ts";
export { startVm, type StartVmOptions } from "./lifecycle/start.ts";
export { stopVm, type StopVmOptions } from "./lifecycle/stop.ts";
export type { VmLifecycleOptions, VmTarget } from "./lifecycle/verb.ts";
