import type { Duration } from "../core/duration.ts";
import { CALL_OPTIONS, type CallOptions, type OptionRules, TIMEOUT } from "../core/options.ts";
import { WORD } from "../core/rules.ts";

/** What `exec`, `copyFrom` and `copyTo` share. */
export interface ContainerOptions extends CallOptions {
  /**
   * The container to work in.
   * @default the one that the pod's `kubectl.kubernetes.io/default-container` names, or its first
   */
  container?: string;
  /**
   * Bounds the whole call. A command that is given up on may keep running in the container.
   * @default none but the connection's
   */
  timeout?: Duration;
}

export const CONTAINER_OPTIONS: OptionRules<ContainerOptions> = {
  ...CALL_OPTIONS,
  container: WORD,
  timeout: TIMEOUT,
};
