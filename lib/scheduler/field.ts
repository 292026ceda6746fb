import { checked } from "../core/check.ts";
import { describeType, getOwn, isFields } from "../core/json.ts";
import { isLabelKey } from "../core/names.ts";
import type { OptionRules } from "../core/options.ts";
import { Problems } from "../core/problems.ts";
import { closed } from "../core/rules.ts";
import { didYouMean } from "../core/suggest.ts";

/** What reading one input has turned up. */
export class Diagnostics extends Problems {
  readonly warnings: string[] = [];

  /** The root of a value. `subject` starts every message about it. */
  field(subject: string, value: unknown): Field {
    return new Field(this, subject, "", value);
  }

  /** What is well typed in a call's options. Their problems are listed with those of its input. */
  options<T>(options: T, rules: OptionRules<T>): T {
    const copy = checked(options ?? null, closed(rules), [], this);
    if (!copy) this.throwIfAny();
    return copy;
  }
}

/**
 * A value from outside, and where it was found. A reader that meets the wrong type notes that and
 * gives nothing, so that one error can list every problem. It never quotes text, which may be a key.
 */
export class Field {
  constructor(
    readonly diagnostics: Diagnostics,
    readonly subject: string,
    readonly path: string,
    readonly value: unknown,
  ) {}

  /** This field, unless it is missing or `null`: `field.given?.text()` reads an optional one. */
  get given(): Field | undefined {
    return this.value === undefined || this.value === null ? undefined : this;
  }

  fail(predicate: string): undefined {
    this.diagnostics.add(this.#sentence(predicate));
  }

  warn(predicate: string): void {
    this.diagnostics.warnings.push(this.#sentence(predicate));
  }

  expected(what: string): undefined {
    if (!this.given) return this.fail(`is missing: expected ${what}`);
    const isNumber = typeof this.value === "number" || typeof this.value === "bigint";
    const received = isNumber ? this.value : this.value === "" ? "empty" : describeType(this.value);
    return this.fail(`must be ${what}, not ${received}`);
  }

  /** The same value as the subject of its own messages. */
  as(subject: string): Field {
    return this.diagnostics.field(subject, this.value);
  }

  get(key: string): Field {
    return this.#child(key, isFields(this.value) ? getOwn(this.value, key) : undefined);
  }

  text(what = "text"): string | undefined {
    return typeof this.value === "string" && this.value !== "" ? this.value : this.expected(what);
  }

  boolean(): boolean | undefined {
    return typeof this.value === "boolean" ? this.value : this.expected("true or false");
  }

  integer(least: number, most: number): number | undefined {
    const value = this.value as number;
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    return this.expected(`a whole number from ${least} to ${most}`);
  }

  label(): string | undefined {
    const key = this.text("the key of a label");
    if (key === undefined || isLabelKey(key)) return key;
    return this.fail(`"${key}" is not a valid label key`);
  }

  items(): Field[] {
    if (!Array.isArray(this.value)) return this.expected("a list") ?? [];
    return Array.from(this.value, (item, i) => this.#at(`${this.path}[${i}]`, item));
  }

  /** Matches `keys` whatever their case, as the old scheduler did, and warns of any other key. */
  members<Key extends string>(keys: readonly Key[]): Record<Key, Field> | undefined {
    if (!isFields(this.value)) return this.expected("a map");
    const members = Object.fromEntries(keys.map((key) => [key, this.#child(key, undefined)]));
    for (const [spelling, value] of Object.entries(this.value)) {
      const member = this.#child(spelling, value);
      if (!member.given) continue;
      const key = keys.find((key) => key.toLowerCase() === spelling.toLowerCase());
      if (key === undefined) {
        member.warn(`is not a known field, and is dropped${didYouMean(spelling, keys)}`);
        continue;
      }
      members[key]?.given?.warn(`is dropped, because it is given again as ${spelling}`);
      members[key] = member;
    }
    return members as Record<Key, Field>;
  }

  #child(key: string, value: unknown): Field {
    return this.#at(this.path ? `${this.path}.${key}` : key, value);
  }

  #at(path: string, value: unknown): Field {
    return new Field(this.diagnostics, this.subject, path, value);
  }

  #sentence(predicate: string): string {
    return `${this.subject}${this.path && `: ${this.path}`} ${predicate}`;
  }
}
