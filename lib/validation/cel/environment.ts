import type { CelEnv, CelFunc, CelType } from "@bufbuild/cel";
import { cel, celStrings } from "../libraries.ts";
import { LANGUAGE } from "./language.ts";
import { TYPES } from "./types.ts";
import type { Value } from "./values.ts";

let built: CelEnv | undefined;

/** CEL with the functions that the API server gives to the rules of a CRD. */
export function environment(): CelEnv {
  const added = (): CelFunc[] => [...LANGUAGE, ...TYPES].flatMap(Object.entries).flatMap(declare);
  return built ??= cel().celEnv({ funcs: [...celStrings(), ...added()] });
}

function declare([signature, run]: [string, Value]): CelFunc[] {
  const { celFunc, celMethod, CelScalar: { DYN } } = cel();
  // In `optional.of(dyn)`, what precedes the dot is no type but part of the name.
  const [, receiver, name = "", parameters = ""] = /^(?:(string|list|[A-Z]\w*)\.)?(.*)\((.*)\)$/
    .exec(signature)!;
  const types = parameters.match(/\w+/g)?.map(typeNamed) ?? [];
  return (parameters.endsWith("?") ? [types, types.slice(0, -1)] : [types]).map((args) =>
    receiver
      ? celMethod(name, typeNamed(receiver), args, DYN, function (...values): Value {
        return run(this, ...values);
      })
      : celFunc(name, args, DYN, run)
  );
}

/** A name with a capital is that of an opaque value. */
function typeNamed(name: string): CelType {
  const { listType, mapType, CelScalar: { BOOL, DYN, INT, STRING, TYPE } } = cel();
  const types = { bool: BOOL, dyn: DYN, int: INT, string: STRING };
  return { ...types, list: listType(DYN), map: mapType(DYN, DYN) }[name] ?? TYPE;
}
