import { throwIfProblems } from "../core/errors.ts";
import { isFields, setOwn } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { originAt } from "../core/origin.ts";
import { parseDocuments } from "../manifests/documents.ts";
import { Normalizer } from "../manifests/normalize.ts";
import { shapeOf } from "../merge/kinds.ts";
import { memberOf, type Shape, STRING_MAP } from "../merge/shape.ts";

const TEXT_LIST =
  /^(args|command|apiGroups|resources|verbs|hosts|values|add|drop|searches|except|\w*(names|namespaces|nameservers|URLs|IPs|Ranges|mountOptions))$/i;

/** What Helm rendered, as it would store it: what a template left unset is `""` or `{}`. */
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

function fillBlanks(value: unknown, shape: Shape, name = ""): void {
  if (Array.isArray(value)) {
    const isText = TEXT_LIST.test(name) || value.some((item) => typeof item === "string");
    return value.forEach((item, i) => {
      if (item === null && shape.typed && !shape.keyOf) value[i] = isText ? "" : {};
      else fillBlanks(item, shape);
    });
  }
  for (const [key, member] of Object.entries(isFields(value) ? value : {})) {
    if (member === null && (shape === STRING_MAP || name === "matchLabels")) {
      setOwn(value as Manifest, key, "");
    } else fillBlanks(member, memberOf(shape, key), key);
  }
}
