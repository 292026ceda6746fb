import { KeelsonError } from "./errors.ts";

/** Before this, a request over a connection of our own hangs, and timers are plain numbers. */
export const OLDEST_DENO = "2.8";

export function checkRuntime(): void {
  const version = (globalThis as { Deno?: { version: { deno: string } } }).Deno?.version.deno;
  if (!version || !/^(1|2\.[0-7])\./.test(version)) return; // localeCompare would take 10 ms.
  throw new KeelsonError(`Keelson needs Deno ${OLDEST_DENO} or later, and this is ${version}`);
}
