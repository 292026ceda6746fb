import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "../../core/names.ts";
import type { Fields } from "../../core/object.ts";
import { compareQuantities } from "../../core/quantity.ts";
import type { Findings } from "./findings.ts";
import { pathOf } from "./paths.ts";
import { choice, closed, list, map, type MapRule, type Scalar, TEXT, text, WORD } from "./rules.ts";

const ENDS = "starting and ending with a letter or digit";

export const DNS_LABEL = text(`up to 63 lower-case letters, digits and -, ${ENDS}`, isDnsLabel);
export const DNS_NAME = text(`lower-case letters, digits, - and dots, ${ENDS}`, isDnsSubdomain);
export const VM_NAME = text(
  `up to 63 lower-case letters, digits, - and dots, ${ENDS}`,
  (name) => name.length <= 63 && isDnsSubdomain(name),
);
export const REFERENCE = text(
  "a name, or namespace/name",
  (reference) => /^([^/]+\/)?[^/]+$/.test(reference) && reference.split("/").every(isDnsSubdomain),
);

export const MEMORY = quantity("a quantity of at least 1M, such as 512Mi or 4Gi", "1M");
export const SIZE = quantity("a quantity above zero, such as 2Mi or 20Gi", "1n");
export const CPU = quantity("a number of CPUs above zero, such as 2 or 500m", "1n");

/** The schema takes a whole number for a quantity, but no fraction. */
function quantity(expected: string, least: string): Scalar {
  return {
    types: ["string", "number", "bigint"],
    expected,
    valid: (value) =>
      (typeof value !== "number" || Number.isInteger(value)) &&
      (compareQuantities(value, least) ?? -1) >= 0,
  };
}

const RESERVED_LABEL =
  /^kubevirt\.io\/(created-by|migrationJobUID|nodeName|migrationTargetNodeName|schedulable|install-strategy)$/;
const KEY_ADVICE =
  "expected a key such as app or example.com/tier, with up to 63 characters after any /";

export const LABEL_KEY = text("a label key, such as app or example.com/tier", isLabelKey);

export const SELECTED_LABELS = map({}, {
  values: text(`up to 63 letters, digits, -, _ and dots, ${ENDS}`, isLabelValue),
  check: (labels, findings) => checkKeyNames(labels, isLabelKey, findings),
});

export const LABELS: MapRule = {
  ...SELECTED_LABELS,
  check(labels, findings): void {
    checkKeyNames(labels, isLabelKey, findings);
    for (const key of Object.keys(labels).filter((key) => RESERVED_LABEL.test(key))) {
      findings.refuse(pathOf(labels, key), "KubeVirt reserves this label; choose another key");
    }
  },
};

export const ANNOTATIONS = map({}, {
  values: TEXT,
  check: (notes, findings) =>
    checkKeyNames(notes, (key) => isLabelKey(key.toLowerCase()), findings),
});

function checkKeyNames(node: Fields, isValid: (key: string) => boolean, findings: Findings): void {
  for (const key of Object.keys(node)) {
    if (!isValid(key)) findings.refuse(pathOf(node, key), KEY_ADVICE);
  }
}

const SET_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"];

export const POD_TERM = closed({
  matchLabels: SELECTED_LABELS,
  matchExpressions: list(expression(LABEL_KEY, SET_OPERATORS)),
});

export const NODE_TERM = closed({
  matchExpressions: list(expression(LABEL_KEY, [...SET_OPERATORS, "Gt", "Lt"])),
  matchFields: list(expression(WORD, SET_OPERATORS)),
});

function expression(key: Scalar, operators: string[]): MapRule {
  return closed({ key, operator: choice(...operators), values: list(TEXT) }, {
    required: ["key", "operator"],
    check(node, findings): void {
      const { operator, values = [] } = node;
      if (!operators.includes(operator)) return;
      if (operator === "In" || operator === "NotIn") {
        if (values.length === 0) findings.lacks(pathOf(node), `${operator} needs values`);
      } else if (operator === "Gt" || operator === "Lt") {
        if (values.length === 1 && /^-?\d+$/.test(values[0])) return;
        findings.lacks(pathOf(node), `${operator} needs one value, a whole number as text`);
      } else if (values.length > 0) {
        findings.refuse(pathOf(node, "values"), `${operator} takes no values; remove them`);
      }
    },
  });
}
