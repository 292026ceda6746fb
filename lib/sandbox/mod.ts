/**
 * A throw-away Kubernetes control plane for testing scripts: the real etcd, API server, controller
 * manager and scheduler on this machine, with simulated nodes. No container runs.
 *
 * @example Test a deployment
 * ```ts ignore
 * import assert from "node:assert/strict";
 * import { apply, connect, loadManifests } from "@keelson/keelson";
 * import { startSandbox } from "@keelson/keelson/sandbox";
 *
 * await using sandbox = await startSandbox();
 * await using cluster = await connect({ kubeconfig: sandbox.kubeconfig });
 * const report = await apply(cluster, await loadManifests("deploy/"), { wait: true });
 * assert.equal(report.changed, true);
 * ```
 *
 * @module
 */

export type { Duration } from "../core/duration.ts";
export type { SandboxNode, SandboxOptions } from "./options.ts";
export { type Sandbox, startSandbox } from "./start_sandbox.ts";
