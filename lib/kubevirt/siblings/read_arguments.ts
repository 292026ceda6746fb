import type { Fields } from "../../core/object.ts";
import { copyInput } from "../build/copy_input.ts";
import type { Findings } from "../build/findings.ts";
import type { Path } from "../build/paths.ts";
import { checkValues, dropWrongTypes, type MapRule } from "../build/rules.ts";

/** A private copy of an argument, without whatever in it has the wrong type. */
export function readArgument(
  input: unknown,
  root: Path,
  rule: MapRule,
  findings: Findings,
): Fields {
  const copy = copyInput(input, root[0] ? `the ${root[0]}` : "the options", root, findings);
  dropWrongTypes(copy, rule, findings);
  checkValues(copy, rule, root, findings);
  return copy;
}
