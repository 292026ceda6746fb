import { throwIfProblems } from "../core/errors.ts";
import { isFields, setOwn } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { originAt } from "../core/origin.ts";
import { parseDocuments } from "../manifests/documents.ts";
import { Normalizer } from "../manifests/normalize.ts";
import { shapeOf } from "../merge/kinds.ts";
import { memberOf, type Shape, STRING_MAP } from "../merge/shape.ts";

/** What Helm rendered, as it would store it: a value that a template left unset is `""`. */
export function parseHelmOutput(text: string, file: string): Manifest[] {
  const normalizer = new Normalizer();
  for (const { value, line } of parseDocuments(text, file)) {
    for (const object of [value, ...Array.isArray(value.items) ? value.items : []]) {
      const isTyped = typeof object?.apiVersion === "string";
      if (isTyped) fillBlanks(object, shapeOf(object));
    }
    normalizer.add(value, originAt(file, line));
  }
  throwIfProblems(normalizer.problems);
  return normalizer.manifests;
}

function fillBlanks(value: unknown, shape: Shape): void {
  if (Array.isArray(value)) return value.forEach((item) => fillBlanks(item, shape));
  for (const [key, member] of Object.entries(isFields(value) ? value : {})) {
    if (member === null && shape === STRING_MAP) setOwn(value as Manifest, key, "");
    else fillBlanks(member, memberOf(shape, key));
  }
}
