import { InputError } from "../../../lib/core/errors.ts";

/**
 * Splits the words of a command into those that name objects and the changes after them. `KEY=VALUE`
 * sets a key and `KEY-` removes it. An error never quotes a value, which may be secret.
 */
export function readChanges(
  words: readonly string[],
  expected: string,
): { names: string[]; changes: Record<string, string | null> } {
  const first = words.findIndex((word) => /=|-$/.test(word));
  if (first === -1) throw new InputError(`Give at least one change, as ${expected}`);
  const changes = new Map<string, string | null>();
  for (const word of words.slice(first)) {
    const [, key, value = null] = /^([^=]+)(?:=(.*)|-)$/s.exec(word) ?? [];
    if (key === undefined) {
      throw new InputError(`Name the objects first, and then give ${expected}`);
    }
    if (changes.has(key)) throw new InputError(`The key "${key}" is given twice`);
    changes.set(key, value);
  }
  return { names: words.slice(0, first), changes: Object.fromEntries(changes) };
}
