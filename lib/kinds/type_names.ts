import { compareVersions } from "../core/api_versions.ts";
import { groupOf } from "../core/ref.ts";

export interface KindVersion {
  apiVersion: string;
  kind: string;
  custom?: boolean;
}

/** Hands out identifiers, each once. */
export class TypeNames {
  // The module uses the first, and lint refuses to let it redefine the others.
  readonly #taken = new Set(["Partial", "NaN", "Infinity"]);

  claim(...words: string[]): string {
    const parts = words.flatMap((word) => word.match(/[A-Za-z0-9]+/g) ?? []);
    const wanted = parts.map((part) => part.charAt(0).toUpperCase() + part.slice(1)).join("")
      .replace(/^(?![A-Z])/, "_");
    let name = wanted;
    for (let count = 2; this.#taken.has(name); count++) name = `${wanted}_${count}`;
    this.#taken.add(name);
    return name;
  }

  /**
   * A kind's own name goes to its most stable version. Among several groups it goes to the first
   * built-in one, and otherwise to none, so that a new CRD never changes what a name means.
   */
  claimForKinds<T extends KindVersion>(kinds: readonly T[]): Map<string, T> {
    const sorted = kinds.toSorted((a, b) =>
      compareText(a.kind, b.kind) || compareText(groupOf(a.apiVersion), groupOf(b.apiVersion)) ||
      compareVersions(versionOf(a), versionOf(b))
    );
    const wanted = [...Map.groupBy(sorted, ({ kind }) => kind)].flatMap(([kind, namesakes]) => {
      const groups = Map.groupBy(namesakes, ({ apiVersion }) => groupOf(apiVersion));
      const builtIn = namesakes.find(({ custom }) => !custom);
      return [...groups].flatMap(([group, versions]) => {
        const isPlain = groups.size === 1 || versions[0] === builtIn;
        return versions.map((one, index) => ({
          one,
          words: [kind, ...isPlain ? [] : [group], ...index === 0 ? [] : [versionOf(one)]],
        }));
      });
    });
    // A kind that is really called WidgetV1 has the first claim to that name.
    wanted.sort((a, b) => a.words.length - b.words.length);
    const named = wanted.map(({ one, words }): [string, T] => [this.claim(...words), one]);
    return new Map(named.sort(([a], [b]) => compareText(a, b)));
  }
}

function versionOf({ apiVersion }: KindVersion): string {
  return apiVersion.replace(/.*\//, "");
}

/** The same in every locale. */
function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
