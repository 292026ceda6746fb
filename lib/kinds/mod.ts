/**
 * A value and a type for each stable built-in kind, so that the compiler catches a misspelt field.
 * Calling a kind checks a manifest. The kind, `.named(…)` and `.where(…)` are targets that type
 * results and callbacks. `keelson schema types` prints the same for custom kinds.
 *
 * @example Write one object and read another
 * ```ts ignore
 * import { apply, connect, waitFor } from "@keelson/keelson";
 * import { ConfigMap, Deployment } from "@keelson/keelson/kinds";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await apply(cluster, ConfigMap({ metadata: { name: "settings" }, data: { mode: "fast" } }));
 * const web = await waitFor(cluster, Deployment.named("web"));
 * console.log(web.status.readyReplicas);
 * ```
 *
 * @module
 */

export * from "./built_in/access.ts";
export * from "./built_in/api_server.ts";
export * from "./built_in/core.ts";
export * from "./built_in/networking.ts";
export * from "./built_in/storage.ts";
export * from "./built_in/workloads.ts";

export type { Untyped } from "../core/object.ts";
export type { Quantity } from "./forms.ts";
export { defineKind, type Filter, type Kind } from "./kind.ts";
export type { Container, Metadata, PodSpec } from "./models.ts";
