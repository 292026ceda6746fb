// The annotations of Helm's that change what applying a rendered chart must do.
import type { Manifest } from "../../core/object.ts";

const RELEASE_EVENT = /^((pre|post)-(install|upgrade)|crd-install)$/;
const OTHER_EVENT = /^((pre|post)-(delete|rollback)|test(-success|-failure)?)$/;

/** Why not to apply a hook that Helm would run at neither install nor upgrade. */
export function reasonToSkipHook(manifest: Manifest): string | undefined {
  const events = annotation(manifest, "helm.sh/hook").split(",").map((event) => event.trim());
  const others = events.filter((event) => OTHER_EVENT.test(event));
  if (others.length === 0 || events.some((event) => RELEASE_EVENT.test(event))) return undefined;
  return `It is a Helm hook for ${others.join(", ")}, which an install or upgrade does not run`;
}

export function isKeptByPolicy(live: Manifest): boolean {
  return annotation(live, "helm.sh/resource-policy").trim() === "keep";
}

/** Helm reads these in any case. */
function annotation({ metadata }: Manifest, key: string): string {
  return String(metadata?.annotations?.[key] ?? "").toLowerCase();
}
