import { InputError } from "../core/errors.ts";
import { describeType, setOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { type Allowance, LimitError, MOST_LEVELS } from "./limits.ts";
import type { Origin } from "../core/origin.ts";

/**
 * The object as JSON will carry it, copied only along the paths to its dates. Refuses whatever JSON
 * would drop or turn into something else without a word.
 */
export function toPlainJson(
  object: Fields,
  subject: () => string,
  origin: Origin,
  allowance: Allowance,
): Fields {
  const parents: object[] = [];
  const path: (string | number)[] = [];

  const refuse = (cause: string, depth = parents.length): never => {
    const field = path.slice(0, depth).join(".");
    throw new InputError([{ ...origin, message: `${subject()}: ${field} ${cause}` }]);
  };

  const refuseDepth = (): never => {
    const repeat = parents.findIndex((parent, depth) => parents.indexOf(parent) < depth);
    if (repeat < 0) throw new LimitError("levels", origin);
    return refuse("refers to an object that contains it, which JSON cannot express", repeat);
  };

  const visit = (value: unknown): unknown => {
    if (typeof value === "string") {
      allowance.spendBytes(value.length, origin);
      return value.isWellFormed() ? value : refuse("holds half of a Unicode surrogate pair");
    }
    if (typeof value === "number") {
      return Number.isFinite(value) ? value : refuse(`is ${value}, which JSON cannot express`);
    }
    if (typeof value === "function" || typeof value === "symbol") return refuseType(value);
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Date) {
      // The server drops a zero fraction, and the two spellings would differ on every apply.
      return value.toJSON()?.replace(".000Z", "Z") ?? refuse("is an invalid Date");
    }
    if (Symbol.toStringTag in value) return refuseType(value);
    if (parents.push(value) > MOST_LEVELS) refuseDepth();
    const plain = Array.isArray(value) ? visitList(value) : visitMap(value);
    parents.pop();
    return plain;
  };

  const refuseType = (value: unknown): never =>
    refuse(`is ${describeType(value)}, which JSON cannot express`);

  const visitList = (list: unknown[]): unknown[] => {
    allowance.spendBytes(list.length * 2, origin);
    let copy: unknown[] | undefined;
    for (let index = 0; index < list.length; index++) {
      path[parents.length - 1] = index;
      const plain = visit(list[index]);
      if (plain !== list[index]) (copy ??= [...list])[index] = plain;
    }
    return copy ?? list;
  };

  const visitMap = (map: Fields): Fields => {
    let copy: Fields | undefined;
    for (const key of Object.keys(map)) {
      allowance.spendBytes(key.length + 2, origin);
      path[parents.length - 1] = key;
      const member = map[key];
      const plain = visit(member);
      if (plain !== member) setOwn(copy ??= { ...map }, key, plain);
    }
    return copy ?? map;
  };

  return visit(object) as Fields;
}
