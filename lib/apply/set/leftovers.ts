import { resourceOf, traceKind } from "../../cluster/definitions.ts";
import { forgetDiscovery, resolveKind } from "../../cluster/discovery.ts";
import { isUnserved } from "../../cluster/read.ts";
import { mapConcurrently } from "../../core/concurrency.ts";
import { hasStatus, InputError } from "../../core/errors.ts";
import { groupKindOf } from "../../core/ref.ts";
import { readInBulk, takeLive } from "../../run/live_state.ts";
import { DEFAULT_CONCURRENCY, type Run, type Task, taskFor } from "../../run/run.ts";
import type { ApplySet, SetMember } from "./apply_set.ts";

/** A member that is still there, as `object`, or that may be, for the reason in `doubt`. */
export type Leftover = Task & { doubt?: string };

/** Leaves out only the members that are proven to be gone, or to have left `set`. */
export async function findLeftovers(
  run: Run,
  set: ApplySet,
  members: readonly SetMember[],
): Promise<Leftover[]> {
  const { cluster, options } = run;
  if (members.length === 0) return [];
  // The run itself may have changed what is served.
  forgetDiscovery(cluster);
  const since = performance.now();
  const kinds = [...Map.groupBy(members, (member) => member.groupKind)];
  const tasks = (await mapConcurrently(kinds, 1, (kind) => locate(run, ...kind, since))).flat();
  const known = await readInBulk(cluster, tasks.filter((task) => !task.doubt), options);
  const found = await mapConcurrently(tasks, DEFAULT_CONCURRENCY, async (task) => {
    if (task.doubt) return [task];
    try {
      const object = await takeLive(cluster, task, known, options);
      return set.holds(object) ? [{ ...task, object }] : [];
    } catch (error) {
      // A run that was refused an object recorded it all the same, and that must not block us.
      if (hasStatus(error, 403)) return [{ ...task, doubt: error.message }];
      if (isUnserved(error)) return [{ ...task, doubt: UNSERVED }];
      throw error;
    }
  });
  return found.flat();
}

const UNSERVED = "The cluster does not serve its kind";

async function locate(
  { cluster, options }: Run,
  groupKind: string,
  members: SetMember[],
  since: number,
): Promise<Leftover[]> {
  const listed = await resolveKind(cluster, { kind: groupKind }, { ...options, since })
    .catch((error) => error instanceof InputError ? undefined : Promise.reject(error));
  const { resource, doubt } = listed && groupKindOf(listed) === groupKind
    ? { resource: listed, doubt: undefined }
    : await traceKind(cluster, groupKind, options);
  const [kind = "", ...group] = groupKind.split(".");
  return members.flatMap(({ namespace, name }): Leftover[] => {
    const place = { namespace: namespace || undefined, name };
    if (doubt) {
      // The record holds no version.
      const apiVersion = group.length > 0 ? `${group.join(".")}/v1` : "v1";
      const task = taskFor({ resource: resourceOf(apiVersion, kind, namespace !== ""), ...place });
      return [{ ...task, doubt: `${UNSERVED}, and ${doubt}` }];
    }
    // A CRD changes its scope only by being deleted, with all its objects.
    return resource?.namespaced === (namespace !== "") ? [taskFor({ resource, ...place })] : [];
  });
}
