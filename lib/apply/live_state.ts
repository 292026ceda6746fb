import type { Cluster } from "../cluster/cluster.ts";
import { type Page, PAGE_SIZE, readObject, type ReadOptions, readPage } from "../cluster/read.ts";
import type { Scope } from "../cluster/resource.ts";
import { mapConcurrently } from "../core/concurrency.ts";
import { ApiError } from "../core/errors.ts";
import { textLength } from "../core/json.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import { DEFAULT_CONCURRENCY, type Task } from "../run/run.ts";

/** What bulk reads have settled: the object, or `undefined` for none. The rest are read singly. */
export type LiveState = Map<Task, KubeObject | undefined>;

// Below this, a list risks fetching large unrelated objects to save very few requests.
const FEWEST_FOR_A_LIST = 6;
// A listed object costs about a tenth of a request.
const LISTED_FOR_EACH_WANTED = 5;
const MOST_NAMESPACES_LISTED_SINGLY = 3;
// A page is in memory several times over while it is parsed.
const MOST_BYTES_IN_PAGE = 4 * 2 ** 20;

/** Lists each kind of which there are many, unless the collection is far larger than the input. */
export async function readInBulk(
  cluster: Cluster,
  tasks: readonly Task[],
  options: ReadOptions,
): Promise<LiveState> {
  const state: LiveState = new Map();
  const readKind = async (ofKind: Task[]): Promise<void> => {
    const { resource } = (ofKind[0] as Task).scope;
    const byNamespace = Map.groupBy(ofKind, (task) => task.scope.namespace);
    if (byNamespace.size > MOST_NAMESPACES_LISTED_SINGLY) {
      await settle(cluster, { resource }, ofKind, state, options);
    }
    await mapConcurrently([...byNamespace], DEFAULT_CONCURRENCY, ([namespace, group]) => {
      const open = group.filter((task) => !state.has(task));
      return settle(cluster, { resource, namespace }, open, state, options);
    });
  };
  const byKind = Map.groupBy(tasks, ({ ref }) => `${ref.apiVersion} ${ref.kind}`);
  await mapConcurrently([...byKind.values()], DEFAULT_CONCURRENCY, readKind);
  return state;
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

async function settle(
  cluster: Cluster,
  scope: Scope,
  tasks: readonly Task[],
  state: LiveState,
  options: ReadOptions,
): Promise<void> {
  const limit = pageSizeFor(tasks);
  if (Math.min(tasks.length, limit) < FEWEST_FOR_A_LIST) return;
  const open = new Map(tasks.map((task) => [keyOf(task.ref), task]));
  let page: Page | undefined;
  let listed = 0;
  do {
    try {
      page = await readPage(cluster, scope, { limit, next: page?.next }, options);
    } catch (error) {
      // Forbidden, or otherwise refused: single reads will succeed, or say why not.
      if (error instanceof ApiError) return;
      throw error;
    }
    for (const object of page.items) {
      const task = open.get(keyOf(object.metadata));
      if (task) state.set(task, object);
      open.delete(keyOf(object.metadata));
    }
    listed += page.items.length;
    const affordable = page.remaining === undefined
      ? listed < tasks.length * LISTED_FOR_EACH_WANTED
      : page.remaining < open.size * LISTED_FOR_EACH_WANTED;
    if (page.next && !affordable) return;
  } while (page.next);
  for (const task of open.values()) state.set(task, undefined);
}

/** Room for the wanted objects and a few others, but for no more than would fit if they are large. */
function pageSizeFor(tasks: readonly (Task & { manifest?: Manifest })[]): number {
  const most = Math.min(Math.ceil(tasks.length * 1.25) + 5, 2 * PAGE_SIZE);
  const sizes = tasks.map(({ manifest }) => textLength(manifest)).sort((a, b) => b - a);
  let room = MOST_BYTES_IN_PAGE;
  const fitting = sizes.findIndex((size) => (room -= size) < 0);
  return fitting < 0 ? most : Math.min(most, fitting);
}

function keyOf({ namespace = "", name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}
