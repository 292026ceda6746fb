export { pullSchemas, type PullSchemasOptions } from "../../cluster/pull_schemas.ts";
export { buildConfigMap, buildSecret } from "../builders/build.ts";
export type { BuildConfigMapOptions, BuildSecretOptions } from "../builders/options.ts";
export type { ValidationFinding } from "./findings.ts";
export { loadSchemas, type LoadSchemasOptions, saveSchemas, type Schemas } from "./schema_file.ts";
export {
  validateManifests,
  type ValidateManifestsOptions,
  type ValidationReport,
} from "./validate_manifests.ts";
