import type { Deadline } from "./deadline.ts";
import { CancelledError } from "./errors.ts";

/** Lets SIGINT and SIGTERM fire `deadline`. Once it has fired, they end the process again. */
export function stopOnSignals(deadline: Deadline): void {
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    const stop = (): void => deadline.abort(new CancelledError(`Stopped by ${name}`));
    Deno.addSignalListener(name, stop);
    deadline.signal.addEventListener("abort", () => Deno.removeSignalListener(name, stop));
  }
}
