import { ApiError } from "../../core/errors.ts";
import type { Manifest } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { readLastApplied } from "../../merge/last_applied.ts";
import { appliedBy } from "./ownership.ts";
import type { Write } from "./strategies.ts";

/**
 * The server accepts a Service that drops `clusterIP: None`, and leaves it headless all the same.
 * This refuses it as the server does any other change to that field.
 */
export function refuseLeavingHeadless({ live, manifest, options }: Write): void {
  if (!live || !isHeadless(live) || groupKindOf(live) !== "Service") return;
  const { strategy, fieldManager } = options;
  const { type, clusterIP, clusterIPs } = manifest.spec ?? {};
  if (strategy === "patch" || type === "ExternalName" || clusterIP || clusterIPs?.length) return;
  const wasOurs = strategy === "replace" || isHeadless(readLastApplied(live)) ||
    appliedBy(live, fieldManager)?.fieldsV1?.["f:spec"]?.["f:clusterIP"];
  if (!wasOurs) return;
  throw new ApiError("A headless Service cannot be given an address", {
    status: 422,
    reason: "Invalid",
    causes: [{ field: "spec.clusterIP", message: "field is immutable" }],
  });
}

function isHeadless(service: Manifest | undefined): boolean {
  return (service?.spec?.clusterIP ?? service?.spec?.clusterIPs?.[0]) === "None";
}
