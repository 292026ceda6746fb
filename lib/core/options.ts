import type { Duration } from "./duration.ts";
import type { KeelsonEvent } from "./result.ts";

/** What every call to a cluster takes. */
export interface CallOptions {
  /**
   * The namespace to work in. A target or manifest that names another one is refused.
   * @default the connection's namespace, for whatever names none
   */
  namespace?: string;
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
  /** Receives progress as it happens. */
  onEvent?: (event: KeelsonEvent) => void;
}

/** What every write takes. */
export interface WriteOptions extends CallOptions {
  /**
   * Report what would change, and change nothing.
   * @default false
   */
  dryRun?: boolean;
  /**
   * Bounds the whole call, waiting included.
   * @default "5m"
   */
  timeout?: Duration;
}

export const WRITE_TIMEOUT = "5m";
