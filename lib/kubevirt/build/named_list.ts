import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { derived, type Group, merge, mergeExclusive, moved, omit } from "./layers.ts";

/** Whatever a volume or a network has besides its name is a source. */
export const sourcesOf: Group = (entry) => Object.keys(entry).filter((key) => key !== "name");

/** The entry's name as a map, to lay under a device or its source. */
export function nameOf(entry: Fields, fallback: string): Fields {
  return merge(derived({ name: fallback }, pathOf(entry)), moved(entry, "name", "name"));
}

/** A name made from where the caller put the entry, which a `null` before it does not shift. */
export function numbered(prefix: string, entry: Fields): string {
  return `${prefix}${pathOf(entry).at(-1)}`;
}

/** The volume or network source that an entry spells out under `key`. */
export function spelledSource(
  entry: Fields,
  key: string,
  name: Fields,
  problems: Problems,
): Fields {
  const source = entry[key] ?? {};
  if (source.name !== undefined && source.name !== name.name) {
    problems.refuse(pathOf(source, "name"), `a ${key} is named after its entry; name that instead`);
  }
  return omit(source, ["name"]);
}

/** A list of the VM, which starts as the definition has it and is joined by name. */
export class NamedList {
  readonly #inherited = new Map<string, number>();
  readonly #touched: number[] = [];

  constructor(
    readonly parent: Fields,
    readonly key: string,
    readonly nameIn: (entry: Fields) => string = (entry) => entry.name,
  ) {
    this.entries.forEach((entry, index) => this.#inherited.set(nameIn(entry), index));
  }

  get entries(): Fields[] {
    return this.parent[this.key] ?? [];
  }

  /** The definition's entry, unless an option has joined it: a second one is a duplicate. */
  inherited(name: string): Fields | undefined {
    return this.entries[this.#inherited.get(name) ?? -1];
  }

  /** Takes the place of the definition's entry of that name, or goes last. */
  replace(entry: Fields): void {
    const name = this.nameIn(entry);
    const index = this.#inherited.get(name) ?? this.entries.length;
    this.#inherited.delete(name);
    (this.parent[this.key] ??= [])[index] = entry;
    this.#touched.push(index);
  }

  /** Merges deeply with the definition's entry of that name. */
  join(entry: Fields, group: Group = () => []): void {
    this.replace(mergeExclusive(this.inherited(this.nameIn(entry)) ?? {}, entry, group));
  }

  /** Adds built-in defaults to each entry that did not come from the definition alone. */
  fillIn(missing: (entry: Fields) => Fields): void {
    for (const index of this.#touched) {
      const entry = this.entries[index]!;
      const filling = derived(missing(entry), pathOf(entry));
      this.entries[index] = merge(moved(entry, "name", "name"), filling, entry);
    }
  }
}
