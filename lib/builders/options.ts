import { LISTENER, type OptionRules, SIGNAL } from "../core/options.ts";
import type { KeelsonEvent } from "../core/result.ts";
import {
  anyOf,
  closed,
  DNS_LABEL,
  DNS_NAME,
  dnsName,
  FLAG,
  instance,
  LABELS,
  list,
  type Rule,
  TEXT,
} from "../core/rules.ts";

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
  /**
   * Refuse an empty file or folder, a folder with links, and a value in an env file that a shell
   * would read differently. With `false`, each is a warning, and the result is kubectl's.
   * @default true
   */
  strict?: boolean;
  /** Ends the call with a `CancelledError`. */
  signal?: AbortSignal;
  /** Receives the warnings of `strict: false`. */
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

export const PATH = anyOf(TEXT, instance("a URL"));
export const PATHS = anyOf(PATH, list(PATH));
const LONGEST_HASHED_NAME = 242;

export function buildOptionsRule(kind: "ConfigMap" | "Secret", isHashed: boolean): Rule {
  const common: OptionRules<BuildConfigMapOptions> = {
    name: isHashed ? dnsName(LONGEST_HASHED_NAME) : DNS_NAME,
    namespace: DNS_LABEL,
    labels: LABELS,
    literals: instance("a map"),
    files: PATHS,
    envFiles: PATHS,
    appendHash: FLAG,
    immutable: FLAG,
    strict: FLAG,
    signal: SIGNAL,
    onEvent: LISTENER,
  };
  const secret: OptionRules<BuildSecretOptions> = { ...common, type: TEXT };
  return closed(kind === "Secret" ? secret : common, { required: ["name"] });
}
