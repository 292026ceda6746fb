import { InputError, type Problem } from "../../core/errors.ts";
import { describeType, isFields } from "../../core/json.ts";
import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "../../core/names.ts";
import { checkOptions } from "../../core/options.ts";
import type { KeelsonEvent } from "../../core/result.ts";

/** Options of {@link buildConfigMap}. */
export interface BuildConfigMapOptions {
  /** The object's name. */
  name: string;
  /**
   * The object's namespace.
   * @default none, so that `apply` chooses it
   */
  namespace?: string;
  /**
   * The object's labels.
   * @default none
   */
  labels?: Record<string, string>;
  /**
   * Values by key, as text or bytes.
   * @default none
   */
  literals?: Record<string, string | Uint8Array>;
  /**
   * Each is a file, whose name is its key; `"key=path"`; or a folder, which gives its regular
   * files. Bytes are kept as they are.
   * @default none
   */
  files?: string | URL | readonly (string | URL)[];
  /**
   * Text files of `KEY=value` lines. A line with only a key takes that environment variable.
   * @default none
   */
  envFiles?: string | URL | readonly (string | URL)[];
  /**
   * Add a hash of the content to the name, as {@link appendHash} does.
   * @default false
   */
  appendHash?: boolean;
  /**
   * Have the server refuse any later change to the content.
   * @default false
   */
  immutable?: boolean;
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
  /** Receives a warning for each value of an env file that a shell would read differently. */
  onEvent?: (event: KeelsonEvent) => void;
}

/** Options of {@link buildSecret}. */
export interface BuildSecretOptions extends BuildConfigMapOptions {
  /**
   * The Secret's type, such as `kubernetes.io/tls`.
   * @default none, which the server takes for `Opaque`
   */
  type?: string;
}

const TYPES = {
  name: "text",
  namespace: "text",
  labels: "a map",
  literals: "a map",
  appendHash: "a boolean",
  immutable: "a boolean",
  type: "text",
} as const;

/** Throws for options of the wrong shape, and returns what is wrong with the names in them. */
export function checkBuildOptions(
  kind: "ConfigMap" | "Secret",
  options: BuildSecretOptions,
): Problem[] {
  if (!isFields(options) || options.name === undefined) {
    throw new InputError(`Cannot build a ${kind}: expected options with a name`);
  }
  const known = [...Object.keys(TYPES), "files", "envFiles", "signal", "onEvent"];
  checkOptions(options, known.filter((key) => key !== "type" || kind === "Secret"));
  for (const [key, expected] of Object.entries(TYPES)) {
    const received = describeType(options[key as keyof typeof TYPES]);
    if (received === expected || received === "undefined") continue;
    throw new InputError(`The option ${key} must be ${expected}, not ${received}`);
  }

  const { name, namespace, labels = {}, appendHash } = options;
  const messages: string[] = [];
  const longest = appendHash ? 242 : 253;
  if (!isDnsSubdomain(name) || name.length > longest) {
    messages.push(
      `Cannot name a ${kind} "${name}": use at most ${longest} lower-case letters, digits, ` +
        '"-" and ".", with a letter or digit at each end',
    );
  }
  if (namespace !== undefined && !isDnsLabel(namespace)) {
    messages.push(
      `Cannot use the namespace "${namespace}": use at most 63 lower-case letters, digits and "-"`,
    );
  }
  for (const [key, value] of Object.entries(labels)) {
    if (isLabelKey(key) && typeof value === "string" && isLabelValue(value)) continue;
    messages.push(
      `Cannot use the label "${key}": its name and value must each be text of at most 63 ` +
        'letters, digits, "-", "_" and ".", with a letter or digit at each end',
    );
  }
  return messages.map((message) => ({ message }));
}
