import { throwIfProblems } from "./errors.ts";
import type { Fields } from "./object.ts";
import { formatPath, type Path, pathOf } from "./paths.ts";

/** A problem, and the options that it is about. */
interface OptionProblem {
  message: string;
  paths: readonly Path[];
}

const LONGEST_QUOTE = 80;

/** Collects problems, each once, and words them alike. */
export class Problems {
  #found = new Map<string, OptionProblem>();
  readonly #badValues = new Set<string>();
  /** What was left out as unreadable, and everything that encloses it. */
  readonly #incomplete = new Set<string>();

  /** `spell` gives the caller's name for an option, which on the command line may be a flag. */
  constructor(readonly spell: (path: Path) => string = formatPath) {}

  get all(): OptionProblem[] {
    return [...this.#found.values()];
  }

  add(message: string, ...paths: Path[]): void {
    this.#found.set(message, { message, paths });
  }

  refuse(path: Path, reason: string): void {
    this.add(`Cannot use ${this.spell(path) || "the options"}: ${reason}`, path);
  }

  /** One option can reach several fields, and is still one mistake. */
  refuseValue(path: Path, value: unknown, reason: string): void {
    const name = this.spell(path);
    if (this.#badValues.has(formatPath(path))) return;
    this.#badValues.add(formatPath(path));
    this.add(`Cannot use ${name} ${quote(value)}: ${reason}`, path);
  }

  conflict(path: Path, other: Path, reason: string): void {
    const names = new Set([this.spell(path), this.spell(other)]);
    this.add(`Cannot use ${[...names].join(" with ")}: ${reason}`, path, other);
  }

  /** Refuses all but the first of `keys` that the node has, and returns that one. */
  atMostOne(node: Fields, keys: readonly string[], reason: string): string | undefined {
    const [first, ...others] = keys.filter((key) => node[key] !== undefined);
    for (const key of others) this.conflict(pathOf(node, first), pathOf(node, key), reason);
    return first;
  }

  /** Refuses each node whose `key` has the value of an earlier one. */
  unique(nodes: readonly Fields[], key: string, advice: string): void {
    const seen = new Map<unknown, Fields>();
    for (const node of nodes) {
      if (node[key] === undefined) continue;
      const first = seen.get(node[key]);
      if (!first) seen.set(node[key], node);
      else {
        const reason = `both have the ${key} ${quote(node[key])}; ${advice}`;
        this.conflict(pathOf(node, key), pathOf(first, key), reason);
      }
    }
  }

  /** Refuses a value that later checks will not see. */
  drop(path: Path, reason: string): undefined {
    this.refuse(path, reason);
    this.noteDropped(path);
  }

  noteDropped(path: Path): void {
    for (let depth = 1; depth <= path.length; depth++) {
      this.#incomplete.add(formatPath(path.slice(0, depth)));
    }
  }

  wasDropped(path: Path): boolean {
    return this.#incomplete.has(formatPath(path));
  }

  /** Silent if part of the option was unreadable: what it lacks was probably that part. */
  lacks(path: Path, reason: string): void {
    if (!this.wasDropped(path)) this.refuse(path, reason);
  }

  /** Puts the problems in the order of these options, and of the entries within each. */
  sortBy(options: readonly string[]): void {
    const order = new Map(options.map((option, index) => [option, index]));
    const option = ({ paths }: OptionProblem): number => order.get(String(paths[0]?.[0])) ?? -1;
    const entry = ({ paths }: OptionProblem): number => Number(paths[0]?.[1]) || 0;
    const sorted = this.all.sort((a, b) => option(a) - option(b) || entry(a) - entry(b));
    this.#found = new Map(sorted.map((problem) => [problem.message, problem]));
  }

  throwIfAny(): void {
    throwIfProblems(this.all.map(({ message }) => ({ message })));
  }
}

export function quote(value: unknown): string {
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value);
}

/** `a, b or c`. */
export function alternatives(words: readonly string[]): string {
  return words.join(", ").replace(/, (?!.*,)/, " or ");
}
