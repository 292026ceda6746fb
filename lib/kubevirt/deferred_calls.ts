// The functions of calls.ts, which is loaded on the first call of any.

import { deferred } from "../core/deferred.ts";

const load = (): Promise<typeof import("./calls.ts")> => import("./calls.ts");

export const migrateVm = /* @__PURE__ */ deferred(load, "migrateVm");
export const pauseVm = /* @__PURE__ */ deferred(load, "pauseVm");
export const unpauseVm = /* @__PURE__ */ deferred(load, "unpauseVm");
export const restartVm = /* @__PURE__ */ deferred(load, "restartVm");
export const startVm = /* @__PURE__ */ deferred(load, "startVm");
export const stopVm = /* @__PURE__ */ deferred(load, "stopVm");
