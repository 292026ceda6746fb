import { isFields, jsonEqual } from "../core/json.ts";
import type { Fields, Manifest, Untyped } from "../core/object.ts";
import { ownersAt, valueAt } from "./field_path.ts";
import { encodeLastApplied, parseLastApplied } from "./last_applied.ts";

// No manifest sets it, and an apply that removed it would replace the pods.
const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

/**
 * The last-applied annotation of a workload whose template and annotations are being replaced by
 * those of an earlier revision, so that the next apply removes what only that revision has.
 */
export function recordAfterRollback(
  live: Manifest,
  template: Fields,
  annotations?: Fields,
): string | undefined {
  const { apiVersion, kind } = live;
  // A server-side apply takes over the fields of whoever wrote this annotation, and then removes it.
  const isServerSide = ownersAt(live, ["spec"])
    .some(({ manager, operation }) => manager === "keelson" && operation === "Apply");
  const last: Manifest | false = parseLastApplied(live) ??
    (isServerSide && { apiVersion, kind, metadata: { name: live.metadata?.name } });
  if (!last) return undefined;
  const { metadata, spec } = last;
  return encodeLastApplied({
    ...last,
    metadata: annotations
      ? {
        ...metadata,
        annotations: ownPart(annotations, live.metadata?.annotations, metadata?.annotations),
      }
      : metadata,
    spec: { ...spec, template: ownPart(template, live.spec.template, spec?.template) },
  });
}

/** `restored` without defaults and foreign values: what `live` has too, although `last` lacks it. */
function ownPart(restored: Untyped, live: Untyped, last: Untyped): Untyped {
  if (jsonEqual(restored, live)) return last;
  if (Array.isArray(restored)) {
    const namesake = (list: unknown, { name }: Fields): unknown => valueAt(list, [{ name }]);
    if (!restored.every((item) => item?.name && namesake(restored, item) === item)) return restored;
    return restored.map((item) => {
      const own = ownPart(item, namesake(live, item), namesake(last, item));
      return own && { ...own, name: item.name };
    }).filter(Boolean);
  }
  if (!isFields(restored)) return restored;
  const members = Object.keys(restored).filter((key) => key !== RESTARTED_AT)
    .map((key) => [key, ownPart(restored[key], valueAt(live, [key]), valueAt(last, [key]))]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}
