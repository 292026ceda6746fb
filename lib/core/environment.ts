import process from "node:process";

interface Permissions {
  querySync(wanted: { name: "env"; variable: string }): { state: string };
}

// Only Deno has permissions, and no `node:` module can ask about them.
const permissions = (globalThis as { Deno?: { permissions: Permissions } }).Deno?.permissions;

/** A variable that is seldom set, so not worth a prompt: without permission it counts as unset. */
export function optionalVariable(variable: string): string | undefined {
  const state = permissions?.querySync({ name: "env", variable }).state ?? "granted";
  return state === "granted" && process.env[variable] || undefined;
}
