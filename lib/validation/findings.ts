import type { Problem } from "../core/errors.ts";
import { describeType } from "../core/json.ts";
import { formatPath, type Path } from "../core/paths.ts";
import type { ObjectRef } from "../core/ref.ts";
import { closest, didYouMean } from "../core/suggest.ts";

/** One thing that {@link validateManifests} found. Its message quotes no value of a Secret. */
export interface ValidationFinding extends Problem {
  /** An error makes the input invalid; a warning does not. */
  severity: "error" | "warning";
  /** What sort of fault it is. Later releases may add reasons. */
  reason:
    | "unknown-field"
    | "missing-field"
    | "invalid-value"
    | "no-schema"
    | "unchecked-rule"
    | "malformed";
  /** The object. Absent if the input is too malformed to name one. */
  ref?: ObjectRef;
  /** The field, such as `spec.containers[0].image`. Empty if it is about the whole object. */
  path: string;
}

/** What is wrong with one object. */
export class Findings {
  readonly all: ValidationFinding[] = [];
  /** How many faults there are after which the server runs no rules, as these rely on shapes. */
  faultsOfShape = 0;
  /** Fields whose absence is explained by a misspelling that is already an error. */
  readonly #misspelt = new Set<string>();

  constructor(readonly strict: boolean) {}

  get firstError(): ValidationFinding | undefined {
    return this.all.find(({ severity }) => severity === "error");
  }

  /** `unnoticed` is for a place where even a strict server drops the field without a word. */
  unknown(parent: Path, key: string, known: readonly string[], unnoticed = false): void {
    const isError = this.strict && !unnoticed;
    const advice = didYouMean(key, known);
    const meant = closest(key, known);
    if (isError && meant) this.#misspelt.add(formatPath([...parent, meant]));
    const message = `Unknown field${isError ? "" : ", which the server drops"}${advice}`;
    this.add("unknown-field", [...parent, key], message, isError ? "error" : "warning");
  }

  missing(path: Path, severity?: ValidationFinding["severity"]): void {
    this.faultsOfShape++;
    if (path.some((_, end) => this.#misspelt.has(formatPath(path.slice(0, end + 1))))) return;
    this.add("missing-field", path, "Missing required field", severity);
  }

  invalid(path: Path, message: string): void {
    this.add("invalid-value", path, message);
  }

  misshapen(path: Path, message: string): void {
    this.faultsOfShape++;
    this.invalid(path, message);
  }

  wrongType(path: Path, expected: string, value: unknown): void {
    const found = typeof value === "number" && !Number.isInteger(value)
      ? "a number with a fraction"
      : describeType(value);
    const advice = expected === "text" && typeof value !== "object" ? "; put it in quotes" : "";
    this.misshapen(path, `Expected ${expected}, found ${found}${advice}`);
  }

  add(
    reason: ValidationFinding["reason"],
    path: Path,
    message: string,
    severity: ValidationFinding["severity"] = "error",
  ): void {
    this.all.push({ severity, reason, path: formatPath(path), message });
  }
}
