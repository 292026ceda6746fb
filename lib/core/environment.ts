type Permission =
  | { name: "env"; variable: string }
  | { name: "sys"; kind: "hostname" }
  | { name: "write"; path: string };

/** The parts of Deno that no `node:` module stands in for. */
interface DenoRuntime {
  createHttpClient(options: object): Disposable;
  permissions: Record<"querySync" | "requestSync", (wanted: Permission) => { state: string }>;
  stdout: { writable: unknown };
  stderr: { writable: unknown };
}

/** `undefined` under Node and Bun. */
export const deno: DenoRuntime | undefined = (globalThis as { Deno?: DenoRuntime }).Deno;

export const isBun = "Bun" in globalThis;

/** Only Deno has permissions. This never prompts. */
export function isGranted(wanted: Permission): boolean {
  return !deno || deno.permissions.querySync(wanted).state === "granted";
}

/** A variable that is seldom set, so not worth a prompt: without permission it counts as unset. */
export function optionalVariable(variable: string): string | undefined {
  return isGranted({ name: "env", variable }) && globalThis.process.env[variable] || undefined;
}
