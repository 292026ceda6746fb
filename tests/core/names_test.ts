import assert from "node:assert/strict";
import {
  isDnsLabel,
  isDnsSubdomain,
  isLabelKey,
  isLabelValue,
  isPathSegment,
} from "../../lib/core/names.ts";

const long = (length: number) => "a".repeat(length);

const CASES = [
  [isDnsLabel, ["a", "0-a", long(63)], ["", "A", "-a", "a-", "a.b", "a_b", "a\n", long(64)]],
  [isDnsSubdomain, ["a.b-c", long(253)], ["", "a..b", ".a", "a.-b", "A.b", long(254)]],
  [isLabelKey, ["A_b.c", `a.io/${long(63)}`], ["", "/a", "a/", "a/b/c", "A/b", "a b", long(64)]],
  [isLabelValue, ["", "V1.2_3-x", long(63)], ["_a", "a.", "a,b", "a/b", "é", long(64)]],
  [isPathSegment, ["system:node", "a b", "...", "é"], ["", ".", "..", "a/b", "%2e", "\ud800"]],
] as const;

for (const [isValid, good, bad] of CASES) {
  Deno.test(`${isValid.name} follows the rule of Kubernetes`, () => {
    assert.deepEqual([...good, ...bad].filter(isValid), good);
  });
}
