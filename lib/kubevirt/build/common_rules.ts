import { isDnsSubdomain } from "../../core/names.ts";
import { pathOf } from "../../core/paths.ts";
import { compareQuantities } from "../../core/quantity.ts";
import {
  choice,
  closed,
  dnsName,
  LABEL_KEY,
  LABELS,
  list,
  type MapRule,
  type ScalarRule,
  TEXT,
  text,
  WORD,
} from "../../core/rules.ts";

export const VM_NAME = dnsName(63);
export const REFERENCE = text(
  "a name, or namespace/name",
  (reference) => /^([^/]+\/)?[^/]+$/.test(reference) && reference.split("/").every(isDnsSubdomain),
);

export const MEMORY = quantity("a quantity of at least 1M, such as 512Mi or 4Gi", "1M");
export const SIZE = quantity("a quantity above zero, such as 2Mi or 20Gi", "1n");
export const CPU = quantity("a number of CPUs above zero, such as 2 or 500m", "1n");

/** The schema takes a whole number for a quantity, but no fraction. */
function quantity(expected: string, least: string): ScalarRule {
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

export const VM_LABELS: MapRule = {
  ...LABELS,
  check(labels, problems): void {
    LABELS.check?.(labels, problems);
    for (const key of Object.keys(labels).filter((key) => RESERVED_LABEL.test(key))) {
      problems.refuse(pathOf(labels, key), "KubeVirt reserves this label; choose another key");
    }
  },
};

const SET_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"];

export const POD_TERM = closed({
  matchLabels: LABELS,
  matchExpressions: list(expression(LABEL_KEY, SET_OPERATORS)),
});

export const NODE_TERM = closed({
  matchExpressions: list(expression(LABEL_KEY, [...SET_OPERATORS, "Gt", "Lt"])),
  matchFields: list(expression(WORD, SET_OPERATORS)),
});

function expression(key: ScalarRule, operators: string[]): MapRule {
  return closed({ key, operator: choice(...operators), values: list(TEXT) }, {
    required: ["key", "operator"],
    check(node, problems): void {
      const { operator, values = [] } = node;
      if (!operators.includes(operator)) return;
      if (operator === "In" || operator === "NotIn") {
        if (values.length === 0) problems.lacks(pathOf(node), `${operator} needs values`);
      } else if (operator === "Gt" || operator === "Lt") {
        if (values.length === 1 && /^-?\d+$/.test(values[0])) return;
        problems.lacks(pathOf(node), `${operator} needs one value, a whole number as text`);
      } else if (values.length > 0) {
        problems.refuse(pathOf(node, "values"), `${operator} takes no values; remove them`);
      }
    },
  });
}
