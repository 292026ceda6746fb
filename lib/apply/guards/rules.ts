import type { KubeObject } from "../../core/object.ts";
import { groupKindOf } from "../../core/ref.ts";
import { dataAtRisk } from "../input/data_kinds.ts";
import { hookOf, isKeptByPolicy } from "../input/annotations.ts";
import { CRD, isNamespace } from "../input/kinds.ts";
import type { SetMember } from "../set/apply_set.ts";

export interface GuardContext {
  /** What stays: the input, the set's parent, and whatever a guard has spared so far. */
  staying: readonly SetMember[];
  /** By the uid of an owner, an object that stays and that the garbage collector would take along. */
  dependents: ReadonlyMap<string | undefined, KubeObject>;
  allowDataLoss?: readonly string[];
}

/** Gives the reason to spare a member that the input no longer has. */
type Guard = (live: KubeObject, context: GuardContext) => string | undefined;

const takenOverByController: Guard = ({ metadata }) => {
  const controller = metadata.ownerReferences?.find((owner) => owner.controller)?.kind ??
    metadata.labels?.["endpoints.kubernetes.io/managed-by"];
  return controller && `It is now controlled by ${controller}`;
};

const holdsWhatStays: Guard = (live, { staying }) => {
  if (!isNamespace(live)) return undefined;
  const held = staying.find(({ namespace }) => namespace === live.metadata.name);
  return held && `It still holds ${held.groupKind} ${held.name}`;
};

const definesWhatStays: Guard = (live, { staying }) => {
  if (groupKindOf(live) !== CRD) return undefined;
  const user = staying.find(({ groupKind }) =>
    groupKind === `${live.spec.names.kind}.${live.spec.group}`
  );
  return user && `It still defines ${user.groupKind} ${user.name}`;
};

const ownsWhatStays: Guard = ({ metadata }, { dependents }) => {
  const owned = dependents.get(metadata.uid);
  return owned &&
    `It owns ${owned.kind} ${owned.metadata.name}, which would go with it: remove that ownerReference`;
};

const keptByHelmPolicy: Guard = (live) =>
  isKeptByPolicy(live) ? "It has the annotation helm.sh/resource-policy: keep" : undefined;

// A chart may render one only while it finds none.
const hookSecret: Guard = (live) =>
  live.kind === "Secret" && hookOf(live)
    ? "It is a Helm hook, which may hold a generated value"
    : undefined;

const GUARDS = [
  hookSecret,
  keptByHelmPolicy,
  takenOverByController,
  holdsWhatStays,
  definesWhatStays,
  ownsWhatStays,
];

/** A leftover that is spared as an owner stays too, so its own owners count in turn. */
export function byOwner(
  kept: readonly KubeObject[],
  leftovers: readonly KubeObject[],
): Map<string | undefined, KubeObject> {
  const byUid = new Map(leftovers.map((object) => [object.metadata.uid, object]));
  const dependents = new Map<string | undefined, KubeObject>();
  const staying = new Set(kept);
  for (const object of staying) {
    for (const { uid } of object.metadata.ownerReferences ?? []) {
      dependents.set(uid, object);
      const owner = byUid.get(uid);
      if (owner) staying.add(owner);
    }
  }
  return dependents;
}

export function reasonToSpare(live: KubeObject, context: GuardContext): string | undefined {
  return GUARDS.values().map((guard) => guard(live, context)).find(Boolean) ??
    dataAtRisk(live, context.allowDataLoss);
}
