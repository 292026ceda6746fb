import type { Cluster } from "../../../lib/cluster/cluster.ts";
import type { ListOptions } from "../../../lib/cluster/list.ts";
import { PAGE_SIZE, provesAbsence } from "../../../lib/cluster/read.ts";
import { collectionPath, objectPath, selectorQuery } from "../../../lib/cluster/resource.ts";
import { resolveTarget, type Selection } from "../../../lib/cluster/target.ts";
import type { WatchEvent } from "../../../lib/cluster/watch.ts";
import { KeelsonError } from "../../../lib/core/errors.ts";
import { isFields, stringifyJson } from "../../../lib/core/json.ts";
import type { Fields } from "../../../lib/core/object.ts";
import { refOf } from "../../../lib/core/ref.ts";
import { targetName } from "../../print_report.ts";
import type { Row } from "./tables.ts";

const TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

type TableOptions = ListOptions & { showKind: boolean };
type ServerRow = Row & { uid: string };

/** What `kubectl get -o wide` shows of a target; `undefined` if it names a missing object. */
export async function readServerRows(
  cluster: Cluster,
  target: Selection,
  { showKind, ...options }: TableOptions,
): Promise<ServerRow[] | undefined> {
  const scope = await resolveTarget(cluster, target, options);
  const { resource, name } = scope;
  const showNamespace = resource.namespaced && options.allNamespaces;
  const isLookUp = name !== undefined && !(resource.namespaced && !scope.namespace);
  const path = isLookUp ? objectPath({ ...scope, name }) : collectionPath(scope);
  const rows: ServerRow[] = [];
  let next: string | undefined;
  do {
    const query = isLookUp ? {} : { ...selectorQuery(scope), limit: PAGE_SIZE, continue: next };
    const table = await cluster.request(path, { query, accept: TABLE, onEvent: options.onEvent })
      .then(
        ({ body }) => body,
        (error) => provesAbsence(error) ? undefined : Promise.reject(error),
      );
    if (!table) return undefined;
    if (table.kind !== "Table") {
      throw new KeelsonError(`The server has no columns for ${resource.kind}: leave out -o wide`);
    }
    const columns: Fields[] = table.columnDefinitions ?? [];
    const heading = [...showNamespace ? ["NAMESPACE"] : [], ...columns.map(titleOf)];
    for (const { cells, object: { metadata } } of table.rows ?? []) {
      const shown = columns.map(({ format }, i) =>
        showKind && format === "name"
          ? targetName({ ...resource, name: cells[i] })
          : textOf(cells[i])
      );
      rows.push({
        heading,
        cells: showNamespace ? [metadata.namespace, ...shown] : shown,
        uid: metadata.uid,
      });
    }
    next = table.metadata?.continue;
  } while (next);
  return rows;
}

/** The server's rows for changed objects. It has none for a deleted one, so its last is marked. */
export function changedServerRows(
  cluster: Cluster,
  options: TableOptions,
): (events: readonly WatchEvent[], target: Selection) => Promise<Row[]> {
  const latest = new Map<string | undefined, ServerRow>();
  return async (events, target) => {
    const narrowed = events.length === 1 ? refOf(events[0]!.object) : target;
    const changes = new Map(events.map(({ type, object }) => [object.metadata.uid, type]));
    for (const row of await readServerRows(cluster, narrowed, options) ?? []) {
      if (changes.has(row.uid)) latest.set(row.uid, row);
    }
    return [...changes].flatMap(([uid, type]) => {
      const row = latest.get(uid);
      if (!row || type !== "deleted") return row ?? [];
      latest.delete(uid);
      return { ...row, cells: [...row.cells, "(deleted)"] };
    });
  };
}

function titleOf({ name }: Fields): string {
  return name.toUpperCase();
}

function textOf(cell: unknown): string {
  return isFields(cell) || Array.isArray(cell) ? stringifyJson(cell) : String(cell ?? "");
}
