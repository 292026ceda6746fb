import { checked } from "../../core/check.ts";
import type { Fields } from "../../core/object.ts";
import type { Path } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import type { MapRule } from "../../core/rules.ts";
import { copyInput } from "../build/copy_input.ts";

/** A private copy of an argument, without whatever in it has the wrong type. */
export function readArgument(
  input: unknown,
  root: Path,
  rule: MapRule,
  problems: Problems,
): Fields {
  const copy = copyInput(input, root[0] ? `the ${root[0]}` : "the options", root, problems);
  return checked(copy, rule, root, problems);
}
