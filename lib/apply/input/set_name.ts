import { isDnsLabel } from "../../core/names.ts";
import { type Rule, text } from "../../core/rules.ts";

/** A set, by its name and the namespace of its record. */
export interface SetPlace {
  namespace: string;
  name: string;
}

export const SET_NAME: Rule = text(
  "NAME or NAMESPACE/NAME, each of up to 63 lower-case letters, digits and -",
  (given) => given.split("/").length <= 2 && given.split("/").every(isDnsLabel),
);

export function placeOfSet(given: string, usualNamespace: string): SetPlace {
  const [name = "", namespace = usualNamespace] = given.split("/").reverse();
  return { namespace, name };
}
