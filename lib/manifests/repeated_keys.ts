/**
 * The top-level keys that say which object a document is about: those of a manifest, a List and a
 * VM's description. With two values for one of them, two documents have run together.
 */
export const IDENTITY_KEYS: readonly unknown[] = ["kind", "metadata", "items", "name"];

export function repeatedKeyFault(key: unknown): string {
  return `the top-level key ${key} is given twice with different values; ` +
    "put --- between documents, or remove one";
}
