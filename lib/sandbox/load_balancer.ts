import type { Fields, KubeObject } from "../core/object.ts";

/** Hands out addresses from a range that is reserved for documentation, and so leads nowhere. */
export function loadBalancer(): (object: KubeObject) => Fields | undefined {
  let count = 0;
  return ({ kind, spec, status }) => {
    if (kind === "Service" && spec.type !== "LoadBalancer") return undefined;
    if (status?.loadBalancer?.ingress?.length) return undefined;
    return { loadBalancer: { ingress: [{ ip: `198.51.100.${count++ % 254 + 1}` }] } };
  };
}
