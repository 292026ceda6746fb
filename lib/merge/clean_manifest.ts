import { check } from "../core/check.ts";
import { throwIfProblems } from "../core/errors.ts";
import { getOwn, isFields, setOwn, without } from "../core/json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "../core/object.ts";
import { MAP, map, orNull, TEXT } from "../core/rules.ts";
import { isSecret } from "../core/secrets.ts";
import { DATA_FIELDS, isSecretOrConfigMap, unsetValues } from "../core/unset_values.ts";
import { blankValues } from "./blank_values.ts";

const SERVER_METADATA = [
  "creationTimestamp",
  "deletionGracePeriodSeconds",
  "deletionTimestamp",
  "generation",
  "managedFields",
  "resourceVersion",
  "selfLink",
  "uid",
];

/** The cluster counts these up, so the value in an export would be written back after every run. */
const COUNTERS = new Map([
  ["Deployment", "deployment.kubernetes.io/revision"],
  ["DaemonSet", "deprecated.daemonset.template.generation"],
]);

/**
 * What a manifest asks for: no status, server-owned metadata or nested last-applied annotation,
 * and a Secret's `stringData` folded into `data`. Nulls stay, except for a bare `data:`, which
 * is a place for a controller to fill. Whatever needs no change is shared with `manifest`, so treat
 * the result as read-only.
 */
export function cleanManifest(manifest: Manifest): Manifest {
  let clean = without(manifest, ["status"]);
  if (isFields(manifest.metadata)) {
    let metadata = without(manifest.metadata, SERVER_METADATA);
    if (isFields(metadata.annotations)) {
      const counter = COUNTERS.get(manifest.kind ?? "") ?? [];
      const annotations = without(metadata.annotations, [LAST_APPLIED].concat(counter));
      if (annotations !== metadata.annotations) metadata = { ...metadata, annotations };
    }
    if (metadata !== manifest.metadata) clean = { ...clean, metadata };
  }
  for (const field of DATA_FIELDS) {
    if (clean[field] === null && isSecretOrConfigMap(clean)) clean = without(clean, [field]);
  }
  return clean.stringData !== undefined && isSecret(clean) ? foldStringData(clean) : clean;
}

const MANIFEST = map({
  apiVersion: orNull(TEXT),
  kind: orNull(TEXT),
  metadata: orNull(map({ annotations: orNull(MAP) })),
});

/** Refuses the arguments that no rule of merging can make sense of. */
export function checkManifests(byName: Record<string, unknown>): void {
  check("", byName, map({}, { values: MANIFEST }));
  const desired = byName.desired ?? {};
  const faults = [...unsetValues(desired), ...blankValues(desired)];
  throwIfProblems(faults.map((message) => ({ message })));
}

/** Anything malformed stays where it is, for the server to refuse. */
function foldStringData(secret: Manifest): Manifest {
  if (!isFields(secret.stringData ?? {}) || !isFields(secret.data ?? {})) return secret;
  const data: Fields = { ...secret.data };
  const malformed: Fields = {};
  for (const [key, value] of Object.entries(secret.stringData ?? {})) {
    if (typeof value === "string") setOwn(data, key, Buffer.from(value).toString("base64"));
    else if (value === null) setOwn(data, key, getOwn(data, key) ?? null);
    else if (value !== undefined) setOwn(malformed, key, value);
  }
  return {
    ...without(secret, ["stringData"]),
    ...(Object.keys(data).length > 0 && { data }),
    ...(Object.keys(malformed).length > 0 && { stringData: malformed }),
  };
}
