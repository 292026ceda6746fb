import { parseJson } from "../core/json.ts";
import { splitLines } from "../core/lines.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import { NetworkError } from "../core/transient.ts";
import type { Cluster } from "./cluster.ts";
import { toApiError } from "./refusal.ts";
import { collectionPath, refOfScope, type Scope, selectorQuery } from "./resource.ts";

/** One change that `watch` saw. */
export interface WatchEvent<T = KubeObject> {
  /** An object that starts or stops matching the selector is `added` or `deleted` too. */
  type: "added" | "modified" | "deleted";
  /** The state after the change; for `deleted`, the last state seen. */
  object: T;
}

export class NotAnEventError extends NetworkError {}

const CHANGES = new Map<unknown, WatchEvent["type"]>([
  ["ADDED", "added"],
  ["MODIFIED", "modified"],
  ["DELETED", "deleted"],
]);

/** One watch request. A bookmark has a version and no change. */
export async function* watchOnce(
  cluster: Cluster,
  scope: Scope,
  { from, seconds, signal }: { from: string; seconds: number; signal: AbortSignal },
): AsyncGenerator<{ version: string; change?: WatchEvent; size: number }> {
  const query = {
    ...selectorQuery(scope),
    watch: true,
    resourceVersion: from,
    allowWatchBookmarks: true,
    timeoutSeconds: seconds,
  };
  const chunks = cluster.stream(collectionPath(scope), { query, retry: "never", signal });
  for await (const line of splitLines(chunks)) {
    // The next watch sends an event again that was cut short.
    if (line.trim() === "" || (line.startsWith("{") && !line.endsWith("\n"))) continue;
    const { type, object } = parseEvent(line);
    if (type === "ERROR" && object?.kind === "Status") throw toApiError(object.code ?? 500, object);
    const { name, resourceVersion: version } = object?.metadata ?? {};
    const change = CHANGES.get(type);
    const isSound = change ? typeof name === "string" && name !== "" : type === "BOOKMARK";
    if (!isSound || object.kind !== scope.resource.kind || !version) {
      const subject = formatRef(refOfScope(scope));
      throw new NotAnEventError(
        `The watch of ${subject} sent something that is not an event`,
        true,
      );
    }
    yield { version, change: change && { type: change, object }, size: line.length };
  }
}

function parseEvent(line: string): Fields {
  try {
    return parseJson(line) ?? {};
  } catch {
    // The parser's message quotes the line, which may be a Secret.
    return {};
  }
}

const READ_AHEAD_CHARACTERS = 32 * 2 ** 20;

/**
 * Keeps reading while the consumer is busy, since a server drops a slow watcher and soon forgets
 * what that one missed. An error comes after all that was read before it.
 */
export async function* readAhead<T>(source: AsyncIterator<[T, size: number]>): AsyncGenerator<T> {
  let failure: { error: unknown } | undefined;
  const queue = new ReadableStream<[T, number]>({
    async pull(controller): Promise<void> {
      const next = await source.next().catch((error) => void (failure = { error }));
      if (!next || next.done) controller.close();
      else controller.enqueue(next.value);
    },
  }, { highWaterMark: READ_AHEAD_CHARACTERS, size: ([, size]) => size });
  try {
    for await (const [item] of queue) yield item;
  } finally {
    // Not awaited: a read that is under way ends only when the caller's signal fires.
    source.return?.().catch(() => {});
  }
  if (failure) throw failure.error;
}
