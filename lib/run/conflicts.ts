import type { Cluster } from "../cluster/cluster.ts";
import { provesAbsence, readObject, type ReadOptions } from "../cluster/read.ts";
import type { NamedScope } from "../cluster/resource.ts";
import { ApiError, hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { retry, type RetryRule } from "../core/retry.ts";

/** Someone else created, changed or deleted the object after we read it. */
function lostRace(error: unknown, name: string): boolean {
  if (hasStatus(error, 404)) return provesAbsence(error) && error.objectName === name;
  return hasStatus(error, 409) &&
    !error.causes.some(({ reason }) => reason === "FieldManagerConflict");
}

/** Whether a server-side apply was refused only over fields that `manager` set by an update. */
export function conflictsOnlyWith(error: unknown, manager: string): boolean {
  const ours = `conflict with ${JSON.stringify(manager)} using `;
  return hasStatus(error, 409) && error.causes.length > 0 &&
    error.causes.every(({ message }) => message?.startsWith(ours));
}

export interface ReadAndWrite<T> {
  name: string;
  read(): Promise<KubeObject | undefined>;
  /**
   * Must do nothing once its change is in place. `unanswered` is set when an earlier write lost its
   * reply, so that `live` may be our own doing: it holds what that write was sent against.
   */
  write(live: KubeObject | undefined, unanswered?: { before?: KubeObject }): Promise<T>;
  /** Other failures that are worth starting over for. */
  rules?: readonly RetryRule[];
  signal?: AbortSignal;
}

/**
 * Reads an object and writes what follows from it, starting over when another writer gets in
 * between. A resent write may be refused because its first copy succeeded, by a quota for one, so
 * that refusal stands only if the object has not changed.
 */
export function readAndWrite<T>(
  { name, read, write, rules = [], signal }: ReadAndWrite<T>,
): Promise<T> {
  let unanswered: { before?: KubeObject } | undefined;
  let disproved: unknown;
  const attempt = async (): Promise<T> => {
    const live = await read();
    try {
      return await write(live, unanswered);
    } catch (error) {
      if (!(error instanceof ApiError && error.repeated)) throw error;
      unanswered ??= { before: live };
      if (lostRace(error, name)) throw error;
      const now = await read();
      if (now?.metadata.resourceVersion !== live?.metadata.resourceVersion) disproved = error;
      throw error;
    }
  };
  const race: RetryRule = {
    matches: (error) => lostRace(error, name),
    // A rival that never pauses wins four races in five, and so thirty in a row now and then.
    attempts: 100,
    // Short and random, since the rival is not overload.
    delayMs: (failures) => Math.random() * 10 * Math.min(failures - 1, 30),
  };
  const reread: RetryRule = { matches: (one) => one === disproved, attempts: 4, delayMs: () => 0 };
  return retry(attempt, [race, reread, ...rules], { signal });
}

/** `readAndWrite` with plain reads. A state in `known` saves the first. */
export function rewrite<T>(
  cluster: Cluster,
  scope: NamedScope,
  options: ReadOptions,
  write: ReadAndWrite<T>["write"],
  known: (KubeObject | undefined)[] = [],
): Promise<T> {
  const read = async (): Promise<KubeObject | undefined> =>
    known.length > 0 ? known.pop() : await readObject(cluster, scope, options);
  return readAndWrite({ name: scope.name, read, write, signal: options.signal });
}
