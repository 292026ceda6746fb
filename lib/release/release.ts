import { checkInput } from "../apply/apply_input.ts";
import { missingNamespaces } from "../apply/input/namespaces.ts";
import { startRun } from "../apply/input/options.ts";
import { SET_NAME } from "../apply/input/set_name.ts";
import { locateSet } from "../apply/set/locate_set.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { check } from "../core/check.ts";
import { InputError } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import { checkOptions } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import type { ApplyReport } from "../core/result.ts";
import { viewOf } from "../run/cluster_view.ts";
import { ReadAhead } from "../run/read_ahead.ts";
import { checkAsAtomic, RELEASE_OPTIONS, type ReleaseOptions } from "./options.ts";
import { renderingOf } from "./rendered.ts";
import { releaseUnderLock } from "./run_release.ts";

/**
 * Makes these objects the whole of the release `name`, and succeeds only once they work. It takes
 * the release's lock, runs waves and hooks in order, restarts the pods whose settings change, prunes
 * what has left, and keeps the input for a rollback. If anything fails, it puts everything back.
 *
 * @example Deploy a folder
 * ```ts ignore
 * import { connect, loadManifests, release } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await release(cluster, "shop", await loadManifests("deploy/"));
 * ```
 *
 * @param cluster The connection.
 * @param name The release, as `NAME` or `NAMESPACE/NAME`.
 * @param objects Manifests, as from `loadManifests` or `loadChart`.
 * @param options A dry run, the time limit, taking over from Helm and the like.
 * @returns A report as from `apply`, which `revert` takes.
 * @throws {InputError} With every problem in the input, before any write.
 * @throws {ReportError} If the release failed. `reverted` is the report of putting things back.
 */
export async function release(
  cluster: Cluster,
  name: string,
  objects: Manifest | readonly Manifest[],
  options: ReleaseOptions = {},
): Promise<ApplyReport> {
  checkOptions(options, RELEASE_OPTIONS, { check: checkAsAtomic });
  check("name", name ?? null, SET_NAME);
  const [bare, named] = name.split("/").reverse();
  const { namespace: rendered, hasValues = true } = renderingOf(toArray(objects)) ?? {};
  const [home, other] = new Set([named, options.namespace, rendered].filter(Boolean));
  if (other) throw new InputError(`The release cannot be in both ${home} and ${other}`);

  // Before the lock, which would create a namespace for an input that is then refused.
  const view = home && home !== cluster.namespace ? viewOf(cluster, { namespace: home }) : cluster;
  using reading = startRun(view, "release", {
    ...options,
    // A chart may put an object in another namespace.
    namespace: rendered ? undefined : options.namespace,
    prune: name,
    wait: true,
  });
  const input = await checkInput(reading, objects);
  const due = input.tasks.filter(({ skipped }) => !skipped);
  if (due.length === 0) {
    throw new InputError(
      "Cannot release an empty input: to uninstall, use removeSet (keelson delete --set)",
    );
  }
  const readLive = async (): Promise<(KubeObject | undefined)[]> =>
    await (await ReadAhead.start(cluster, due, reading.options)).peekAll(due);
  const isSure = named || rendered || options.fromHelm;
  const place = isSure
    ? { namespace: home ?? cluster.namespace, name: bare as string }
    : (await locateSet(reading, name, due, readLive)).place;
  if (options.fromHelm) {
    await (await import("./from_helm.ts")).checkTakeover(reading, place, hasValues);
  }
  // The lock needs its namespace first, but the release is what creates it.
  const homeTask = due.find(({ ref }) =>
    groupKindOf(ref) === "Namespace" && ref.name === place.namespace
  );
  if (homeTask) homeTask.isNew = (await missingNamespaces(reading, [], place.namespace)).length > 0;
  return await releaseUnderLock(cluster, place, options, () => Promise.resolve({ input }));
}
