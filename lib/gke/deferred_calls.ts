// The functions of calls.ts, which is loaded on the first call of any.

import { deferred } from "../core/deferred.ts";

const load = (): Promise<typeof import("./calls.ts")> => import("./calls.ts");

export const applyNodePools = /* @__PURE__ */ deferred(load, "applyNodePools");
export const loadNodePools = /* @__PURE__ */ deferred(load, "loadNodePools");
export const getNodePool = /* @__PURE__ */ deferred(load, "getNodePool");
export const listNodePools = /* @__PURE__ */ deferred(load, "listNodePools");
export const applyNodePool = /* @__PURE__ */ deferred(load, "applyNodePool");
export const removeNodePool = /* @__PURE__ */ deferred(load, "removeNodePool");
export const resizeNodePool = /* @__PURE__ */ deferred(load, "resizeNodePool");
