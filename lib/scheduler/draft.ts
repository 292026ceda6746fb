import { jsonEqual, unlessEmpty } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { PluginSettings } from "./configuration.ts";
import type { Field } from "./field.ts";

/** The scheduler holds a plugin's weight in an int32. */
export const MOST_WEIGHT = 2 ** 31 - 1;

/** A priority's share in a plugin's weight. */
export interface Share {
  whole: Field;
  weight: number;
  /** For NodeResourcesFit, which can follow only one. */
  strategy?: Fields;
}

/** What the entries of a Policy ask of today's plugins, gathered until all have been read. */
export class Draft {
  /** By score plugin, in order of first appearance. */
  readonly #shares = new Map<string, Share[]>();
  readonly requiredLabels: Fields[] = [];
  readonly preferredLabels: Fields[] = [];
  readonly spreadLabels: string[] = [];
  /** The node labels that the Policy names, as it names them. */
  readonly labels = new Set<string>();
  spreadsByHost = false;
  hardPodAffinityWeight?: number;

  constructor(
    readonly renames: ReadonlyMap<string, string>,
    readonly skipsUnknown: boolean,
    readonly droppable: readonly string[],
  ) {}

  /** What today's nodes call a label of the Policy. */
  label(field: Field): string {
    const key = field.label() ?? "";
    this.labels.add(key);
    return this.renames.get(key) ?? key;
  }

  /** The node selector requirement that a node has, or lacks, a label. */
  requirement(label: Field, presence: boolean | undefined): Fields {
    return { key: this.label(label), operator: presence ? "Exists" : "DoesNotExist" };
  }

  score(plugin: string, share: Share): void {
    const shares = this.#shares.get(plugin) ?? [];
    shares.push(share);
    this.#shares.set(plugin, shares);
  }

  /** Without `replacesScorers`, the scheduler keeps its own, as it did for a Policy with none. */
  finish(replacesScorers: boolean): PluginSettings {
    const scoringStrategy = this.#keepHeaviestStrategy();
    const enabled = [...this.#shares].map(([name, shares]) => {
      const weight = total(shares);
      if (weight > MOST_WEIGHT) {
        shares.at(-1)?.whole.fail(
          `brings the weight of ${name} to ${weight}, and the most is ${MOST_WEIGHT}`,
        );
      }
      return { name, weight };
    });
    const { hardPodAffinityWeight } = this;
    const args = {
      NodeResourcesFit: scoringStrategy && { scoringStrategy },
      PodTopologySpread: this.#spreadArgs(),
      NodeAffinity: this.#nodeAffinityArgs(),
      InterPodAffinity: hardPodAffinityWeight ? { hardPodAffinityWeight } : undefined,
    };
    return {
      plugins: replacesScorers ? { score: { disabled: [{ name: "*" }], enabled } } : {},
      pluginConfig: Object.entries(args).flatMap(([name, args]) => args ? [{ name, args }] : []),
    };
  }

  #keepHeaviestStrategy(): Fields | undefined {
    const shares = this.#shares.get("NodeResourcesFit");
    if (!shares) return undefined;
    const groups = Map.groupBy(shares, ({ strategy }) => JSON.stringify(strategy)).values();
    const kept = groups.reduce((best, group) => total(group) > total(best) ? group : best);
    const { whole: winner, strategy } = kept[0]!;
    for (const share of shares.filter((share) => !jsonEqual(share.strategy, strategy))) {
      share.whole.warn(
        `is dropped: NodeResourcesFit follows one strategy, and keeps that of ${winner.subject}`,
      );
    }
    this.#shares.set("NodeResourcesFit", kept);
    return strategy;
  }

  #spreadArgs(): Fields | undefined {
    if (!this.#shares.has("PodTopologySpread")) return undefined;
    if (this.spreadLabels.length === 0) {
      // An empty list turns off the built-in spreading, which only the selector priorities did.
      return this.spreadsByHost ? undefined : { defaultingType: "List" };
    }
    const skews = new Map(this.spreadsByHost ? [["kubernetes.io/hostname", 3]] : []);
    for (const label of this.spreadLabels) if (!skews.has(label)) skews.set(label, 1);
    const defaultConstraints = [...skews].map(([topologyKey, maxSkew]) => ({
      topologyKey,
      maxSkew,
      whenUnsatisfiable: "ScheduleAnyway",
    }));
    return { defaultingType: "List", defaultConstraints };
  }

  #nodeAffinityArgs(): Fields | undefined {
    const addedAffinity: Fields = {};
    if (this.requiredLabels.length > 0) {
      // Terms are alternatives, whereas every predicate had to pass.
      const nodeSelectorTerms = [{ matchExpressions: this.requiredLabels }];
      addedAffinity.requiredDuringSchedulingIgnoredDuringExecution = { nodeSelectorTerms };
    }
    if (this.preferredLabels.length > 0) {
      addedAffinity.preferredDuringSchedulingIgnoredDuringExecution = this.preferredLabels;
    }
    return unlessEmpty(addedAffinity) && { addedAffinity };
  }
}

function total(shares: readonly Share[]): number {
  return shares.reduce((sum, { weight }) => sum + weight, 0);
}
