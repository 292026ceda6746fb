import { getOwn, isFields } from "../core/json.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Draft } from "./draft.ts";
import type { Field } from "./field.ts";

/** One predicate or priority of a Policy. Messages about any of its fields name it. */
export interface Entry {
  whole: Field;
  name: Field;
  argument: Field;
}

/** What each built-in name, and each key of an `argument`, adds to the draft. */
export interface Converters<E extends Entry> {
  /** They keep pods off nodes, where others only rank the nodes. */
  areHard?: boolean;
  names: Record<string, (entry: E, draft: Draft) => void>;
  arguments: Record<string, (argument: Field, entry: E, draft: Draft) => void>;
}

const HOW_TO_SKIP = "; to convert the rest, use --skip-unknown or skipUnknown: true";

/** The items of a list, each called by its number and name: `Priority 8 (Zone)`. */
export function numbered(noun: string, list: Field): Field[] {
  return list.items().map((item, index) => {
    const { value: name } = item.get("name");
    return item.as(`${noun} ${index + 1}${name && typeof name === "string" ? ` (${name})` : ""}`);
  });
}

/** Without a hard rule pods run where they must not, so it goes only if the caller names it. */
export function dropHardRule({ whole, name }: Entry, draft: Draft, loss: string): void {
  if (draft.droppable.includes(name.value as string)) return whole.warn(`is dropped: ${loss}`);
  whole.fail(
    `cannot be converted: ${loss}. To go without it, name it in --drop or the option drop`,
  );
}

export function convertEntry<E extends Entry>(entry: E, rules: Converters<E>, draft: Draft): void {
  const name = entry.name.text();
  if (name === undefined) return;
  const { argument } = entry;
  const builtIn: Converters<E>["names"][string] | undefined = getOwn(rules.names, name);
  if (builtIn) {
    const loss = "a built-in name takes no argument, so give the rule another name";
    if (rules.areHard && argument.given) dropHardRule(entry, draft, loss);
    else argument.given?.warn("is dropped, because a built-in name takes no argument");
    return builtIn(entry, draft);
  }
  if (!argument.given) {
    const advice = didYouMean(name, Object.keys(rules.names));
    if (draft.skipsUnknown) return entry.whole.warn(`is not built in, and is skipped${advice}`);
    return entry.whole.fail(`is not built in, and has no argument${advice || HOW_TO_SKIP}`);
  }
  const kinds = Object.keys(rules.arguments);
  const members = argument.members(kinds);
  if (!members) return;
  const [only, ...others] = Object.entries(members).filter(([, member]) => member.given);
  if (only && others.length === 0) return rules.arguments[only[0]]?.(only[1], entry, draft);
  const [typed = ""] = !only && isFields(argument.value) ? Object.keys(argument.value) : [];
  if (typed && draft.skipsUnknown) return entry.whole.warn("has no known argument, and is skipped");
  argument.fail(`must hold exactly one of ${kinds.join(", ")}${didYouMean(typed, kinds)}`);
}
