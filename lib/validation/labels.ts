import { isFields } from "../core/json.ts";
import { isLabelKey, isLabelValue } from "../core/names.ts";
import type { Fields } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { LABEL_KEY, LABEL_VALUE } from "../core/rules.ts";
import type { Findings } from "./findings.ts";

const BAD_KEY = `Expected ${LABEL_KEY.expected}`;

/** Wrong types are left to the schema. */
function checkLabels(labels: unknown, path: Path, findings: Findings): void {
  for (const [key, value] of Object.entries(isFields(labels) ? labels : {})) {
    if (!isLabelKey(key)) findings.invalid([...path, key], BAD_KEY);
    if (typeof value !== "string" || isLabelValue(value)) continue;
    findings.invalid([...path, key], `Expected ${LABEL_VALUE.expected}`);
  }
}

/** The labels, and the keys of the annotations. */
export function checkMetadataKeys(meta: Fields | undefined, path: Path, findings: Findings): void {
  checkLabels(meta?.labels, [...path, "labels"], findings);
  for (const key of Object.keys(isFields(meta?.annotations) ? meta.annotations : {})) {
    if (!isLabelKey(key.toLowerCase())) findings.invalid([...path, "annotations", key], BAD_KEY);
  }
}

const SELECTORS = new Map([
  ["LabelSelector", "matchLabels"],
  ["PodSpec", "nodeSelector"],
  ["ServiceSpec", "selector"],
]);

/** The labels inside a built-in type, which its schema gives as any text. */
export function checkInnerLabels(
  type: string,
  struct: Fields,
  path: Path,
  findings: Findings,
): void {
  const selector = SELECTORS.get(type);
  if (selector) checkLabels(struct[selector], [...path, selector], findings);
  if (type === "PodTemplateSpec") {
    checkMetadataKeys(struct.metadata, [...path, "metadata"], findings);
  }
}
