import type { Fields } from "../core/object.ts";
import { type Draft, MOST_WEIGHT, type Share } from "./draft.ts";
import { convertEntry, type Converters, type Entry, numbered } from "./entries.ts";
import type { Field } from "./field.ts";

type Priority = Entry & Share;

const RULES: Converters<Priority> = {
  names: {
    LeastRequestedPriority: (entry, draft) => fit(entry, draft, { type: "LeastAllocated" }),
    MostRequestedPriority: (entry, draft) => fit(entry, draft, { type: "MostAllocated" }),
    BalancedResourceAllocation: (entry, draft) =>
      draft.score("NodeResourcesBalancedAllocation", entry),
    NodeAffinityPriority: (entry, draft) => draft.score("NodeAffinity", entry),
    TaintTolerationPriority: (entry, draft) => draft.score("TaintToleration", entry),
    InterPodAffinityPriority: (entry, draft) => draft.score("InterPodAffinity", entry),
    ImageLocalityPriority: (entry, draft) => draft.score("ImageLocality", entry),
    EvenPodsSpreadPriority: (entry, draft) => draft.score("PodTopologySpread", entry),
    SelectorSpreadPriority: spreadByHost,
    ServiceSpreadingPriority: spreadByHost,
    NodePreferAvoidPodsPriority: ({ whole }) =>
      whole.warn(
        "has no equivalent, and is dropped: give the nodes to avoid a PreferNoSchedule taint",
      ),
    ResourceLimitsPriority: ({ whole }) => whole.warn("has no equivalent, and is dropped"),
    // It gave every node the same score, so nothing is lost.
    EqualPriority: () => {},
  },
  arguments: {
    serviceAntiAffinity: spreadByLabel,
    labelPreference: preferLabel,
    requestedToCapacityRatioArguments: fitToCurve,
  },
};

export function convertPriorities(priorities: Field, draft: Draft): void {
  for (const whole of numbered("Priority", priorities)) {
    const members = whole.members(["name", "weight", "argument"]);
    if (!members) continue;
    const weight = members.weight.integer(1, MOST_WEIGHT) ?? 0;
    convertEntry({ ...members, whole, weight }, RULES, draft);
  }
}

function fit(entry: Priority, draft: Draft, strategy: Fields): void {
  draft.score("NodeResourcesFit", { ...entry, strategy });
}

function spreadByHost(entry: Priority, draft: Draft): void {
  draft.score("PodTopologySpread", entry);
  draft.spreadsByHost = true;
}

function spreadByLabel(argument: Field, entry: Priority, draft: Draft): void {
  const members = argument.members(["label"]);
  if (!members) return;
  const label = draft.label(members.label);
  draft.score("PodTopologySpread", entry);
  draft.spreadLabels.push(label);
  entry.whole.warn(
    `is approximated by PodTopologySpread: every node needs the label "${label}", ` +
      "and pods with spread constraints of their own are exempt",
  );
}

function preferLabel(argument: Field, entry: Priority, draft: Draft): void {
  const members = argument.members(["label", "presence"]);
  if (!members) return;
  const matchExpressions = [draft.requirement(members.label, members.presence.given?.boolean())];
  draft.score("NodeAffinity", entry);
  draft.preferredLabels.push({
    weight: Math.min(entry.weight, 100),
    preference: { matchExpressions },
  });
  entry.whole.warn("now shares one NodeAffinity score with each pod's own preferences");
}

function fitToCurve(argument: Field, entry: Priority, draft: Draft): void {
  const members = argument.members(["shape", "resources"]);
  if (!members) return;
  const shape = readShape(members.shape);
  const resources = (members.resources.given?.items() ?? []).map(readResource);
  fit(entry, draft, {
    type: "RequestedToCapacityRatio",
    requestedToCapacityRatio: { shape },
    ...resources.length > 0 && { resources },
  });
}

function readShape(shape: Field): Fields[] {
  if (Array.isArray(shape.value) && shape.value.length === 0) {
    shape.fail("needs at least one point");
  }
  let previous = -1;
  return shape.items().flatMap((item) => {
    const point = item.members(["utilization", "score"]);
    if (!point) return [];
    const utilization = point.utilization.integer(0, 100);
    if (utilization !== undefined && utilization <= previous) {
      point.utilization.fail(`must be more than that of the point before, which is ${previous}`);
    }
    previous = utilization ?? previous;
    return [{ utilization, score: point.score.integer(0, 10) }];
  });
}

function readResource(item: Field): Fields {
  const resource = item.members(["name", "weight"]);
  // Both schedulers read a weight of 0, or none, as 1.
  return { name: resource?.name.text(), weight: resource?.weight.given?.integer(0, 100) || 1 };
}
