// Where a set lives. One name may stand for a set in each environment, and none may prune another.
import { resourceOf } from "../../cluster/definitions.ts";
import { readList } from "../../cluster/read.ts";
import { InputError, unlessForbidden } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { identityOf } from "../../core/ref.ts";
import type { Task } from "../../run/run.ts";
import { placeOfSet, type SetPlace } from "../input/set_name.ts";
import {
  type ApplySet,
  findRecord,
  memberKey,
  placeOfRecord,
  readSet,
  recordName,
} from "./apply_set.ts";
import type { Caller } from "./helm_release.ts";
import { setOf } from "./membership.ts";

/**
 * Reads the set that `given` names for this input. With no namespace in the name, that is the one
 * in the call's namespace, or else in the input's, or else one elsewhere that holds this input.
 */
export async function locateSet(
  { cluster, options }: Caller,
  given: string,
  tasks: readonly Task[],
  readLive: () => Promise<(KubeObject | undefined)[]>,
): Promise<ApplySet> {
  const open = (place: SetPlace): Promise<ApplySet> => readSet({ cluster, options }, place);
  if (given.includes("/")) return await open(placeOfSet(given, ""));

  const used = new Set(tasks.flatMap(({ ref }) => ref.namespace ?? options.namespace ?? []));
  if (used.size === 0) used.add(cluster.namespace);
  const [home] = used.size === 1 ? used : [];
  const wanted = new Set(tasks.map(({ ref }) => identityOf(ref)));
  const ask = (why: string): InputError =>
    new InputError(`${why}: say which set you mean, as NAMESPACE/${given}`);
  const isOurs = ({ members, place }: ApplySet): boolean => {
    const held = new Set(members.map(({ namespace }) => namespace).filter(Boolean));
    const isHome = place.namespace === home;
    const overlaps = !held.isDisjointFrom(used);
    if (isHome && (overlaps || held.size === 0)) return true;
    if (held.size === 0) return members.some((member) => wanted.has(memberKey(member)));
    if (!isHome && (!overlaps || held.isSubsetOf(used))) return overlaps;
    const others = [...held.difference(used)].join(", ");
    throw ask(
      `The set ${place.namespace}/${given} has members in ${others}, and the input has none`,
    );
  };

  let first: Promise<ApplySet> | undefined;
  for (const namespace of new Set([home ?? cluster.namespace, cluster.namespace, ...used])) {
    const opening = open({ namespace, name: given });
    first ??= opening;
    const set = await opening.catch(unlessForbidden);
    if (set?.parent && isOurs(set)) return set;
  }
  for (const id of new Set((await readLive()).flatMap((live) => setOf(live) ?? []))) {
    const record = await findRecord(cluster, id, ["default"], options);
    const place = record && placeOfRecord(record);
    const set = place?.name === given && await open(place);
    if (set && isOurs(set)) return set;
  }
  if (!home) throw ask(`The input is for several namespaces (${[...used].join(", ")})`);
  return await (first as Promise<ApplySet>);
}

/** Refuses to call a set absent when the caller probably means one of its name elsewhere. */
export async function refuseIfElsewhere(
  { cluster, options }: Caller,
  given: string,
): Promise<void> {
  if (given.includes("/")) return;
  const meant = options.namespace ?? cluster.namespace;
  const isUnnamed = options.namespace === undefined && meant === "default";
  const resource = resourceOf("v1", "ConfigMap", true);
  const found = await readList(cluster, { resource, name: recordName(given) }, options)
    .catch(unlessForbidden);
  const names: string[] = [];
  for (const place of found?.items.flatMap((record) => placeOfRecord(record) ?? []) ?? []) {
    // It is here, with no history.
    if (place.namespace === meant) return;
    const set = await readSet({ cluster, options }, place);
    if (isUnnamed || set.members.some(({ namespace }) => namespace === meant)) {
      names.push(`${place.namespace}/${given}`);
    }
  }
  if (names.length === 0) return;
  throw new InputError(`There is no set ${meant}/${given}: did you mean ${names.join(" or ")}?`);
}
