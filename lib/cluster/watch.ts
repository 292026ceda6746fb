import { Deadline, throwIfAborted } from "../core/deadline.ts";
import type { KubeObject } from "../core/object.ts";
import { checkOptions, type OptionRules, READ_OPTIONS } from "../core/options.ts";
import { formatRef } from "../core/ref.ts";
import { FLAG } from "../core/rules.ts";
import type { ObjectOf, Served } from "../core/typed_target.ts";
import { type Cluster, withListener } from "./cluster.ts";
import type { ListOptions } from "./list.ts";
import { type Gap, keyOf, observe } from "./observe.ts";
import { refOfScope } from "./resource.ts";
import { resolveTarget, type Target } from "./target.ts";
import type { WatchEvent } from "./watch_stream.ts";

export type { WatchEvent };

/** Options of {@link watch}. */
export type WatchOptions = ListOptions;

const OPTIONS: OptionRules<WatchOptions> = { ...READ_OPTIONS, allNamespaces: FLAG };

/**
 * Yields what exists as `added`, then every change, until the loop is left.
 *
 * It outlasts disconnects and restarts of the API server. If the server no longer has the changes
 * that were missed, or the account may not watch, it reads again and yields the difference,
 * and a `warning` event says that states in between may be lost.
 *
 * @example Follow pods until one fails
 * ```ts ignore
 * import assert from "node:assert/strict";
 * import { connect, watch } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * for await (const { object } of watch(cluster, { kind: "Pod", labelSelector: "app=web" })) {
 *   assert.notEqual(object.status.phase, "Failed");
 * }
 * ```
 *
 * @typeParam T The shape of the objects, for a target that has no type of its own.
 * @param cluster The connection.
 * @param target A kind, the objects of it that match a selector, or one object.
 * @param options The namespace, and when to stop.
 * @returns The changes, with real Secret values.
 * @throws {InputError} If the kind is unknown.
 * @throws {ApiError} If reading is forbidden, or the kind stops being served.
 * @throws {ConnectionError} If the cluster cannot be reached at the start.
 * @throws {CancelledError} When the signal fires.
 */
export async function* watch<T = KubeObject, Given extends Target = Target>(
  cluster: Cluster,
  target: Given,
  options: WatchOptions = {},
): AsyncGenerator<WatchEvent<ObjectOf<Given, Served<T>>>, void> {
  checkOptions(options, OPTIONS);
  options = withListener(cluster, options);
  using deadline = new Deadline(options.timeout ?? Infinity, options.signal, cluster.signal);
  const call = { ...options, signal: deadline.signal };
  const scope = await resolveTarget(cluster, target, call);
  const known = new Map<string, KubeObject>();
  let warnedOf: Gap | undefined;
  for await (const seen of observe(cluster, scope, call)) {
    const events = seen.type === "listed" ? differences(known, seen.objects) : [seen];
    const gap = seen.type === "listed" ? seen.gap : undefined;
    // A quiet watch is replaced routinely, and polling is news only once.
    const isNews = gap === "interrupted"
      ? events.length > 0
      : gap !== warnedOf || gap === "expired";
    if (gap && isNews) {
      warnedOf = gap;
      const message = `The watch of ${formatRef(refOfScope(scope))} may miss states: ${GAPS[gap]}`;
      options.onEvent?.({ type: "warning", message });
    }
    for (const event of events) {
      throwIfAborted(deadline.signal);
      const { type, object } = event;
      if (type === "deleted") known.delete(keyOf(object));
      // Copied, because callers edit metadata before they send an object back.
      else known.set(keyOf(object), { ...object, metadata: { ...object.metadata } });
      yield event as WatchEvent<ObjectOf<Given, Served<T>>>;
    }
  }
}

const GAPS: Record<Gap, string> = {
  expired: "the server no longer has the changes since the last one seen, so it listed again",
  interrupted: "its stream could not be resumed, so it listed again",
  polling: "the server or the account's role allows no watch, so it polls",
};

/** Deletions come first, so that a replacement follows the object it replaced. */
function differences(known: Map<string, KubeObject>, listed: KubeObject[]): WatchEvent[] {
  const present = new Set(listed.map(keyOf));
  const events: WatchEvent[] = [];
  for (const [key, object] of known) {
    if (!present.has(key)) events.push({ type: "deleted", object });
  }
  for (const object of listed) {
    const before = known.get(keyOf(object));
    if (!before) events.push({ type: "added", object });
    else if (before.metadata.resourceVersion !== object.metadata.resourceVersion) {
      events.push({ type: "modified", object });
    }
  }
  return events;
}
