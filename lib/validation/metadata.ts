import { isDnsSubdomain, isPathSegment } from "../core/names.ts";
import type { Fields, Manifest } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { groupOf } from "../core/ref.ts";
import { DNS_NAME } from "../core/rules.ts";
import { checkBuiltIn } from "./built_in.ts";
import type { Findings } from "./findings.ts";
import { checkMetadataKeys } from "./labels.ts";
import type { Schema } from "./schema.ts";

const TEXT: Schema = { type: "string" };
const FLAG: Schema = { type: "boolean" };
const COUNT: Schema = { type: "integer" };
const TIME: Schema = { $ref: "io.k8s.Time" };
const TEXTS_BY_KEY: Schema = { type: "object", additionalProperties: TEXT };

// No CRD describes metadata, and a custom resource can be checked with no schema file at hand.
const OBJECT_META: Schema = {
  type: "object",
  properties: {
    name: TEXT,
    generateName: TEXT,
    namespace: TEXT,
    selfLink: TEXT,
    uid: TEXT,
    resourceVersion: TEXT,
    generation: COUNT,
    creationTimestamp: TIME,
    deletionTimestamp: TIME,
    deletionGracePeriodSeconds: COUNT,
    labels: TEXTS_BY_KEY,
    annotations: TEXTS_BY_KEY,
    finalizers: { type: "array", items: TEXT },
    managedFields: { type: "array", items: { type: "object" } },
    ownerReferences: {
      type: "array",
      items: {
        type: "object",
        required: ["apiVersion", "kind", "name", "uid"],
        properties: {
          apiVersion: TEXT,
          kind: TEXT,
          name: TEXT,
          uid: TEXT,
          controller: FLAG,
          blockOwnerDeletion: FLAG,
        },
      },
    },
  },
};

/** The keys and types in the metadata of a custom resource, or of an object embedded in one. */
export function checkObjectMeta(metadata: Fields, path: Path, findings: Findings): void {
  checkBuiltIn(metadata, OBJECT_META, path, { definitions: {}, findings });
  // `checkNames` sees to the labels of the outermost object.
  if (path.length > 1) checkMetadataKeys(metadata, path, findings);
}

// Other built-in groups have kinds with freer names, such as the role `system:node`.
const GROUPS_WITH_DNS_NAMES = ["", "apps", "batch", "autoscaling"];

/** The rules for names and labels, which no schema states. */
export function checkNames(manifest: Manifest, isCustom: boolean, findings: Findings): void {
  const { name, generateName } = manifest.metadata ?? {};
  const needsDnsName = isCustom ||
    (GROUPS_WITH_DNS_NAMES.includes(groupOf(manifest.apiVersion)) && manifest.kind !== "Event");
  if (!name) {
    // The server stores no review, and makes up a name for a LimitRange.
    const needsNone = !isCustom && /Review$|^LimitRange$/.test(manifest.kind ?? "");
    if (!generateName && !needsNone) findings.missing(["metadata", "name"]);
  } else if (needsDnsName ? !isDnsSubdomain(name) : !isPathSegment(name)) {
    const rule = needsDnsName ? `of ${DNS_NAME.expected}` : 'with no "/" or "%"';
    findings.invalid(["metadata", "name"], `Expected a name ${rule}`);
  }
  checkMetadataKeys(manifest.metadata, ["metadata"], findings);
}
