import type { CallOptions } from "../core/options.ts";
import type { Cluster } from "./cluster.ts";

/** The options of a call, with the connection's `onEvent` unless the call has its own. */
export function withListener<T extends Pick<CallOptions, "onEvent">>(
  { onEvent }: Pick<Cluster, "onEvent">,
  options: T,
): T {
  return options.onEvent || !onEvent ? options : { ...options, onEvent };
}
