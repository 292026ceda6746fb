// For work that must clean up before a signal ends the process. Signals belong to the whole process,
// so all such work shares this state.
import process from "node:process";
import { Deadline, sleep } from "./deadline.ts";
import { CancelledError } from "./errors.ts";

const FATAL = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** A signal is delivered a moment after it is sent, and the script must not go on meanwhile. */
const DELIVERY_MS = 1000;

const running = new Set<Deadline>();
const listeners = new Map<string, () => void>();
let caught: string | undefined;

/**
 * Until it is disposed of, a signal that would end the process fires `signal` instead. The process
 * then ends by that signal, once all such work is over. A signal that the script handles is its own.
 */
export function catchSignals(parent?: AbortSignal): AsyncDisposable & { signal: AbortSignal } {
  const stop = new Deadline(Infinity, parent);
  running.add(stop);
  if (caught) onSignal(caught);
  for (const name of caught ? [] : process.platform === "win32" ? ["SIGINT"] : FATAL) {
    if (process.listenerCount(name) > 0) continue;
    const listener = (): void => onSignal(name);
    listeners.set(name, listener);
    process.on(name, listener);
  }
  return {
    signal: stop.signal,
    async [Symbol.asyncDispose](): Promise<void> {
      stop[Symbol.dispose]();
      running.delete(stop);
      if (running.size === 0) stopListening();
      if (!caught) return;
      if (running.size === 0) process.kill(process.pid, caught);
      while (running.size > 0) await sleep(DELIVERY_MS);
      await sleep(DELIVERY_MS);
      caught = undefined;
    },
  };
}

function onSignal(name: string): void {
  caught ??= name;
  // A second signal ends the process at once, but one hang-up often arrives twice.
  stopListening("SIGHUP");
  for (const stop of running) stop.abort(new CancelledError(`Stopped by ${name}`));
}

function stopListening(except?: string): void {
  for (const [name, listener] of listeners) {
    if (name !== except && listeners.delete(name)) process.off(name, listener);
  }
}
