import type { Draft } from "./draft.ts";
import { convertEntry, type Converters, dropHardRule, type Entry, numbered } from "./entries.ts";
import type { Field } from "./field.ts";

const TAINTS = ["PodToleratesNodeTaints", "PodToleratesNodeNoExecuteTaints"];
const PRESSURE = ["CheckNodeMemoryPressure", "CheckNodeDiskPressure", "CheckNodePIDPressure"];

/** Leaving one of these filters out changed where pods could run. Each has its old predicates. */
const NOTICEABLE = {
  NodeResourcesFit: ["GeneralPredicates", "PodFitsResources"],
  NodePorts: ["GeneralPredicates", "PodFitsHostPorts", "PodFitsPorts"],
  NodeAffinity: ["GeneralPredicates", "MatchNodeSelector"],
  TaintToleration: [...TAINTS, "CheckNodeCondition", ...PRESSURE],
  InterPodAffinity: ["MatchInterPodAffinity"],
};

const BUILT_IN = [
  ...Object.values(NOTICEABLE),
  ["HostName", "Hostname", "EvenPodsSpread", "CheckNodeUnschedulable"],
  ["NoDiskConflict", "NoVolumeZoneConflict", "CheckVolumeBinding", "NoVolumeNodeConflict"],
  ["MaxEBSVolumeCount", "MaxGCEPDVolumeCount", "MaxAzureDiskVolumeCount"],
  ["MaxCinderVolumeCount", "MaxCSIVolumeCountPred"],
].flat();

const RULES: Converters<Entry> = {
  areHard: true,
  // Today's filters are all on by default, so a built-in predicate needs no setting.
  names: Object.fromEntries(BUILT_IN.map((name) => [name, () => {}])),
  arguments: { labelsPresence: requireLabels, serviceAffinity: dropServiceAffinity },
};

export function convertPredicates(predicates: Field, draft: Draft): void {
  const named = new Set<unknown>();
  for (const whole of numbered("Predicate", predicates)) {
    const members = whole.members(["name", "argument"]);
    if (members) convertEntry({ ...members, whole }, RULES, draft);
    named.add(members?.name.value);
  }
  const unasked = Object.entries(NOTICEABLE)
    .flatMap(([filter, names]) => names.some((name) => named.has(name)) ? [] : filter);
  if (unasked.length > 0) predicates.warn(`leaves out filters that stay on: ${unasked.join(", ")}`);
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
