import { FailedError } from "../core/errors.ts";
import { jsonEqual, without } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { maskSecret } from "../core/secrets.ts";
import { alreadyMatches } from "../merge/matches.ts";

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

/**
 * The failure of a write that another writer has taken back, as `kubectl rollout undo` does. That
 * `live` is ready then says nothing of what was written. Scaling, restarting and adding are fine.
 */
export function undoneError(
  before: KubeObject | undefined,
  written: KubeObject,
  live: KubeObject,
): FailedError | undefined {
  const { generation, resourceVersion } = written.metadata;
  const isSame = generation
    ? generation === live.metadata.generation
    : resourceVersion === live.metadata.resourceVersion;
  if (isSame) return undefined;
  const [had, got, has] = [before ?? written, written, live].map(partsOf) as [
    Fields,
    Fields,
    Fields,
  ];
  const field =
    Object.keys({ ...had, ...got }).find((name) =>
      !jsonEqual(had[name], got[name]) && jsonEqual(had[name], has[name])
    ) ?? (lacksTemplate(live, written) && "template");
  if (!field) return undefined;
  const message = `Another writer has undone what this run wrote to its ${field}`;
  return new FailedError(message, { object: maskSecret(live) });
}

function partsOf(object: KubeObject): Fields {
  return without({ ...object, ...object.spec }, ["metadata", "status", "spec", "replicas"]);
}

function lacksTemplate(live: KubeObject, { apiVersion, kind, spec }: KubeObject): boolean {
  if (!spec?.template?.spec?.containers) return false;
  const { annotations = {}, labels } = spec.template.metadata ?? {};
  const kept = without(annotations, [RESTARTED_AT]);
  const metadata = { labels, ...Object.keys(kept).length > 0 && { annotations: kept } };
  const template = { metadata, spec: spec.template.spec };
  return !alreadyMatches(live, { apiVersion, kind, spec: { template } });
}
