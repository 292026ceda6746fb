import { AsyncLocalStorage } from "node:async_hooks";
import { writeFence } from "../cluster/connection.ts";

const checks = new AsyncLocalStorage<(() => void) | undefined>();
writeFence.current = () => checks.getStore();

/**
 * Makes every write that `work` leads to pass `check` first, through whichever connection. Other
 * work on the same connection is not affected.
 */
export function fenced<T>(check: () => void, work: () => T): T {
  const outer = checks.getStore();
  return checks.run(() => {
    outer?.();
    check();
  }, work);
}

/** For a write that is right even after an enclosing lock has been lost. */
export function unfenced<T>(work: () => T): T {
  return checks.run(undefined, work);
}
