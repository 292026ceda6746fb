import { checked } from "../../core/check.ts";
import { InputError } from "../../core/errors.ts";
import { describeType, setOwn } from "../../core/json.ts";
import type { Fields } from "../../core/object.ts";
import { type Key, type Path, setPaths } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import type { Rule } from "../../core/rules.ts";
import { Allowance, LimitError, MOST_LEVELS } from "../../manifests/limits.ts";

// Charging for memory stops a small input whose parts are shared over and over.
const MEMBER_BYTES = 64;

/** A private copy of an argument, without whatever in it has the wrong type. */
export function readArgument(input: unknown, root: Path, rule: Rule, problems: Problems): Fields {
  const copy = copyInput(input, `the ${root[0] ?? "options"}`, root, problems);
  return checked(copy, rule, root, problems);
}

/**
 * A private copy of a map, in which each part knows its path. It leaves out `null` and `undefined`,
 * and reports and leaves out what JSON cannot express.
 */
export function copyInput(input: unknown, what: string, root: Path, problems: Problems): Fields {
  if (describeType(input) !== "a map") {
    throw new InputError(`Cannot use ${what}: expected a map, received ${describeType(input)}`);
  }
  const allowance = new Allowance();
  const parents = new Set<object>();

  const copy = (value: unknown, path: Path): unknown => {
    if (value === null || value === undefined) return undefined;
    if (typeof value === "string") {
      allowance.spendBytes(value.length, {});
      return value.isWellFormed()
        ? value
        : problems.drop(path, "it holds half of a Unicode surrogate pair");
    }
    if (typeof value === "number" && !Number.isFinite(value)) {
      return problems.drop(path, `JSON cannot express ${value}`);
    }
    if (["number", "bigint", "boolean"].includes(typeof value)) return value;
    const type = describeType(value);
    if (type !== "a map" && type !== "a list") {
      return problems.drop(path, `JSON cannot express ${type}`);
    }
    if (parents.has(value)) return problems.drop(path, "it refers to an object that contains it");
    if (parents.add(value).size > MOST_LEVELS) throw new LimitError("levels");
    const copied = Array.isArray(value) ? copyList(value, path) : copyMap(value, path);
    parents.delete(value);
    return copied;
  };

  const spend = (members: number, path: Path): void =>
    allowance.spendBytes(members * (MEMBER_BYTES + 8 * path.length), {});

  const copyList = (list: unknown[], path: Path): unknown[] => {
    spend(list.length, path);
    const items: unknown[] = [];
    const paths = new Map<Key, Path>();
    for (let index = 0; index < list.length; index++) {
      const item = copy(list[index], [...path, index]);
      if (item !== undefined) paths.set(items.push(item) - 1, [...path, index]);
    }
    return setPaths(items, path, paths);
  };

  const copyMap = (map: Fields, path: Path): Fields => {
    const entries = Object.entries(map);
    spend(entries.length, path);
    const fields: Fields = {};
    for (const [key, value] of entries) {
      const member = copy(value, [...path, key]);
      if (member !== undefined) setOwn(fields, key, member);
    }
    return setPaths(fields, path);
  };

  return copy(input, root) as Fields;
}
