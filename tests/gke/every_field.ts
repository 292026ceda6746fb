import { itemType, NODE_POOL } from "../../lib/gke/field_types.ts";

/** A pool that gives every field a value. Two values of `n` differ in nearly all of them. */
export function everyField(n: 1 | 2) {
  const sample = (type) => {
    if (itemType(type)) return [sample(itemType(type))];
    if (type instanceof Set) return [...type][Math.min(n, type.size - 1)];
    if (typeof type === "object") {
      const members = Object.entries(type).filter(([, member]) => member !== "output");
      return Object.fromEntries(members.map(([name, member]) => [name, sample(member)]));
    }
    const text = `text-${n}`;
    return { text, flag: n === 2, seconds: `${n}s`, map: { key: text }, float: n / 4 }[type] ?? n;
  };
  const pool = sample(NODE_POOL);
  pool.config.oauthScopes = ["cloud-platform"];
  return {
    ...pool,
    name: "web",
    version: `1.3${2 + n}`,
    locations: ["us-central1-a", "us-central1-b"].slice(0, n),
    autoscaling: n === 1 ? { totalMaxNodeCount: 4 } : { maxNodeCount: 2, locationPolicy: "ANY" },
  };
}
