import type { Draft } from "./draft.ts";
import { convertEntry, type Converters, dropHardRule, type Entry, numbered } from "./entries.ts";
import type { Field } from "./field.ts";

const GENERAL = ["NodeResourcesFit", "NodePorts", "NodeAffinity", "NodeName"];

// Leaving one of these out of a Policy changed where pods could run.
const NOTICEABLE = [
  "NodeResourcesFit",
  "NodePorts",
  "NodeAffinity",
  "TaintToleration",
  "InterPodAffinity",
];

const RULES: Converters<Entry> = {
  areHard: true,
  // Today's filters are all on by default, so a built-in predicate needs no setting.
  names: {
    GeneralPredicates: filteredBy(...GENERAL),
    PodFitsResources: filteredBy("NodeResourcesFit"),
    PodFitsHostPorts: filteredBy("NodePorts"),
    PodFitsPorts: filteredBy("NodePorts"),
    MatchNodeSelector: filteredBy("NodeAffinity"),
    HostName: filteredBy("NodeName"),
    Hostname: filteredBy("NodeName"),
    PodToleratesNodeTaints: filteredBy("TaintToleration"),
    PodToleratesNodeNoExecuteTaints: filteredBy("TaintToleration"),
    CheckNodeCondition: filteredBy("TaintToleration"),
    CheckNodeMemoryPressure: filteredBy("TaintToleration"),
    CheckNodeDiskPressure: filteredBy("TaintToleration"),
    CheckNodePIDPressure: filteredBy("TaintToleration"),
    MatchInterPodAffinity: filteredBy("InterPodAffinity"),
    EvenPodsSpread: filteredBy("PodTopologySpread"),
    CheckNodeUnschedulable: filteredBy("NodeUnschedulable"),
    NoDiskConflict: filteredBy("VolumeRestrictions"),
    NoVolumeZoneConflict: filteredBy("VolumeZone"),
    CheckVolumeBinding: filteredBy("VolumeBinding"),
    NoVolumeNodeConflict: filteredBy("VolumeBinding"),
    MaxEBSVolumeCount: filteredBy("NodeVolumeLimits"),
    MaxGCEPDVolumeCount: filteredBy("NodeVolumeLimits"),
    MaxAzureDiskVolumeCount: filteredBy("NodeVolumeLimits"),
    MaxCinderVolumeCount: filteredBy("NodeVolumeLimits"),
    MaxCSIVolumeCountPred: filteredBy("NodeVolumeLimits"),
  },
  arguments: { labelsPresence: requireLabels, serviceAffinity: dropServiceAffinity },
};

export function convertPredicates(predicates: Field, draft: Draft): void {
  for (const whole of numbered("Predicate", predicates)) {
    const members = whole.members(["name", "argument"]);
    if (members) convertEntry({ ...members, whole }, RULES, draft);
  }
  const unasked = NOTICEABLE.filter((filter) => !draft.filters.has(filter));
  if (unasked.length > 0) predicates.warn(`leaves out filters that stay on: ${unasked.join(", ")}`);
}

function filteredBy(...filters: string[]): (entry: Entry, draft: Draft) => void {
  return (_entry, draft) => filters.forEach((filter) => draft.filters.add(filter));
}

function requireLabels(argument: Field, _entry: Entry, draft: Draft): void {
  const members = argument.members(["labels", "presence"]);
  const presence = members?.presence.given?.boolean();
  for (const label of members?.labels.items() ?? []) {
    draft.requiredLabels.push(draft.requirement(label, presence));
  }
}

function dropServiceAffinity(argument: Field, entry: Entry, draft: Draft): void {
  const labels = argument.members(["labels"])?.labels.items() ?? [];
  const keys = labels.map((label) => `"${draft.label(label)}"`).join(" and ") || "its labels";
  dropHardRule(
    entry,
    draft,
    `with no equivalent, a Service's pods can span values of ${keys}; ` +
      `to keep them together, give them a required pod affinity on ${keys}`,
  );
}
