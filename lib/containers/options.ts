import type { Duration } from "../core/duration.ts";
import { type CallOptions, type OptionRules, READ_OPTIONS } from "../core/options.ts";
import { FLAG, type ScalarRule, text, WORD } from "../core/rules.ts";

/** What `exec`, `copyFrom` and `copyTo` share. */
export interface ContainerOptions extends CallOptions {
  /**
   * The container to work in.
   * @default the one that the pod's `kubectl.kubernetes.io/default-container` names, or its first
   */
  container?: string;
  /**
   * Looks for the pods that a selector matches in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
  /**
   * Bounds the whole call. A command that is given up on may keep running in the container.
   * @default none but the connection's
   */
  timeout?: Duration;
}

export const PATH: ScalarRule = text("a path", /^[^\0]+$/);

export const CONTAINER_OPTIONS: OptionRules<ContainerOptions> = {
  ...READ_OPTIONS,
  container: WORD,
  allNamespaces: FLAG,
};
