/**
 * Drive Kubernetes from a short script. `release` applies manifests or a Helm chart, waits until
 * everything is ready, and rolls back if that fails. Other calls read, wait, scale, run Jobs, reach
 * into containers, drain nodes, and manage KubeVirt VMs and GKE node pools.
 *
 * To learn it, start with `docs/tutorial.md` in the package's files.
 *
 * @example Deploy a folder of manifests
 * ```ts ignore
 * import { formatReport, loadManifests, release } from "@keelson/keelson";
 * import { script } from "@keelson/keelson/script";
 *
 * await script(async (cluster) => {
 *   const report = await release(cluster, "shop", await loadManifests("deploy/"));
 *   console.log(formatReport(report));
 * }, { namespace: "shop" });
 * ```
 *
 * @module
 */

// The areas that are entry points too
export * from "./lib/gke/mod.ts";
export * from "./lib/kubevirt/mod.ts";
export * from "./lib/patch.ts";
export * from "./lib/scheduler/mod.ts";

// Errors, reports and their printers
export * from "./lib/core/mod.ts";
export { progressListener } from "./lib/report/progress_listener.ts";
export { formatRef } from "./lib/core/ref.ts";
export { formatReport, type FormatReportOptions } from "./lib/report/format_report.ts";

// Manifests
export { appendHash } from "./lib/manifests/append_hash.ts";
export { type ParsedDocument, parseDocuments } from "./lib/manifests/documents.ts";
export type { ManifestDefaults } from "./lib/manifests/normalize.ts";
export { parseManifests, type ParseManifestsOptions } from "./lib/manifests/parse_manifests.ts";
export { parseQuantity, secretText } from "./lib/core/values.ts";
export { stringifyJson } from "./lib/core/json.ts";
export { toYaml } from "./lib/manifests/yaml.ts";

// Schemas and offline validation
export { generateKinds, type GenerateKindsOptions } from "./lib/kinds/generate_kinds.ts";
export type { ValidationFinding } from "./lib/validation/findings.ts";
export { loadSchemas, saveSchemas, type Schemas } from "./lib/validation/schema_file.ts";
export type {
  ValidateManifestsOptions,
  ValidationReport,
} from "./lib/validation/validate_input.ts";
export { validateManifests } from "./lib/validation/validate_manifests.ts";

// Readiness
export { readiness } from "./lib/wait/readiness.ts";
export type { Readiness } from "./lib/wait/verdict.ts";

// Every other call loads on first use. The first file lists them, with their types and docs.
// @ts-types="./lib/calls.ts"
export * from "./lib/deferred_calls.ts";
