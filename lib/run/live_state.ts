import type { Cluster } from "../cluster/cluster.ts";
import { type Page, PAGE_SIZE, readObject, type ReadOptions, readPage } from "../cluster/read.ts";
import type { Scope } from "../cluster/resource.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { ApiError } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { DEFAULT_CONCURRENCY, type Task } from "./run.ts";

/** What bulk reads have settled: the object, or `undefined` for none. The rest are read singly. */
export type LiveState = Map<Task, KubeObject | undefined>;

// Below this, a list risks fetching large unrelated objects to save very few requests.
const FEWEST_FOR_A_LIST = 6;
// A listed object costs about a tenth of a request.
const LISTED_FOR_EACH_WANTED = 5;
const MOST_NAMESPACES_LISTED_SINGLY = 3;
// Many objects come in a few pages, so that one is merged while the server writes the next.
const PAGES = 3;
const SMALLEST_SHARE = 350;
// A page is in memory several times over while it is parsed.
const MOST_BYTES_IN_PAGE = 4 * 2 ** 20;

/** Where a bulk read puts what it finds. */
export interface Findings {
  state: LiveState;
  /** Hears of tasks on which the lists have nothing more to say. */
  onRead?(tasks: readonly Task[]): void;
}

/** Lists each kind of which there are many, unless the collection is far larger than the input. */
export async function readInBulk(
  cluster: Cluster,
  tasks: readonly Task[],
  options: ReadOptions,
  findings: Findings = { state: new Map() },
): Promise<LiveState> {
  const readKind = async (ofKind: Task[]): Promise<void> => {
    const { resource } = (ofKind[0] as Task).scope;
    const byNamespace = Map.groupBy(ofKind, (task) => task.scope.namespace);
    const isWide = byNamespace.size > MOST_NAMESPACES_LISTED_SINGLY;
    const settled = new Set(
      isWide ? await settle(cluster, { resource }, ofKind, findings, options) : [],
    );
    await mapConcurrently([...byNamespace], DEFAULT_CONCURRENCY, ([namespace, group]) => {
      const open = group.filter((task) => !settled.has(task));
      return settle(cluster, { resource, namespace }, open, findings, options);
    });
    findings.onRead?.(ofKind);
  };
  const byKind = Map.groupBy(tasks, ({ ref }) => `${ref.apiVersion} ${ref.kind}`);
  // Two lists in turn are quicker than a handshake for the second, and one is merged meanwhile.
  const atOnce = Math.min(Math.ceil(byKind.size / 2), DEFAULT_CONCURRENCY);
  await mapConcurrently([...byKind.values()], atOnce, readKind);
  return findings.state;
}

/** What the bulk read found, the first time. After that, and if it found out nothing, a fresh read. */
export async function takeLive(
  cluster: Cluster,
  task: Task,
  state: LiveState,
  options: ReadOptions,
): Promise<KubeObject | undefined> {
  const live = state.get(task);
  return state.delete(task) ? live : await readObject(cluster, task.scope, options);
}

/** Returns the tasks that it settled, whose state may have been taken since. */
async function settle(
  cluster: Cluster,
  scope: Scope,
  tasks: readonly Task[],
  { state, onRead }: Findings,
  options: ReadOptions,
): Promise<readonly Task[]> {
  const limit = pageSizeFor(tasks);
  if (Math.min(tasks.length, limit) < FEWEST_FOR_A_LIST) return [];
  const open = new Map(tasks.map((task) => [keyOf(task.ref), task]));
  const found: Task[] = [];
  let page: Page | undefined;
  let listed = 0;
  do {
    try {
      page = await readPage(cluster, scope, { limit, next: page?.next }, options);
    } catch (error) {
      // Forbidden, or otherwise refused: single reads will succeed, or say why not.
      if (error instanceof ApiError) return found;
      throw error;
    }
    const known = found.length;
    for (const object of page.items) {
      const task = open.get(keyOf(object.metadata));
      if (!task) continue;
      state.set(task, object);
      open.delete(keyOf(object.metadata));
      found.push(task);
    }
    onRead?.(found.slice(known));
    listed += page.items.length;
    const affordable = page.remaining === undefined
      ? listed < tasks.length * LISTED_FOR_EACH_WANTED
      : page.remaining < open.size * LISTED_FOR_EACH_WANTED;
    if (page.next && !affordable) return found;
  } while (page.next);
  for (const task of open.values()) state.set(task, undefined);
  return tasks;
}

/** Room for the wanted objects and a few others, but for no more than would fit if they are large. */
function pageSizeFor(tasks: readonly (Task & { size?: number })[]): number {
  const share = Math.max(SMALLEST_SHARE, Math.ceil(tasks.length / PAGES) + 5);
  const most = Math.min(Math.ceil(tasks.length * 1.25) + 5, share, 2 * PAGE_SIZE);
  const sizes = tasks.map(({ size = 0 }) => size).sort((a, b) => b - a);
  let room = MOST_BYTES_IN_PAGE;
  const fitting = sizes.findIndex((size) => (room -= size) < 0);
  return fitting < 0 ? most : Math.min(most, fitting);
}

function keyOf({ namespace = "", name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}
