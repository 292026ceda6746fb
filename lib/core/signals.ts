import type { Deadline } from "./deadline.ts";
import { CancelledError } from "./errors.ts";

let holds = 0;
const heldBack: (() => void)[] = [];

/** Lets SIGINT and SIGTERM fire `deadline`. Once it has fired, they end the process again. */
export function stopOnSignals(deadline: Deadline): void {
  const listeners = (["SIGINT", "SIGTERM"] as const).map((name) => {
    const stop = (): void => {
      release();
      deadline.abort(new CancelledError(`Stopped by ${name}`));
    };
    globalThis.process.on(name, stop);
    return [name, stop] as const;
  });
  const release = (): void => {
    for (const listener of listeners.splice(0)) globalThis.process.off(...listener);
  };
  deadline.signal.addEventListener("abort", () => holds > 0 ? heldBack.push(release) : release());
}

/** Whether a clean-up that {@link holdSignals} protects may still be running. */
export function isCleaningUp(): boolean {
  return holds > 0;
}

/** For a clean-up that outlasts a timeout: until it is over, only a second signal ends the process. */
export function holdSignals(): Disposable {
  holds++;
  return {
    [Symbol.dispose](): void {
      if (--holds === 0) { for (const release of heldBack.splice(0)) release(); }
    },
  };
}
