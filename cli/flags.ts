import type { Flags } from "./command.ts";

export const CLUSTER_FLAGS = {
  namespace: { short: "n", value: "NAME", help: "The namespace to work in" },
  kubeconfig: { value: "PATH", help: "The kubeconfig to use" },
  context: { value: "NAME", help: "The kubeconfig context to use" },
  as: { value: "USER", help: "Act as this user or service account" },
  "as-group": { value: "GROUP", multiple: true, help: "With --as, as a member of this group" },
} as const satisfies Flags;

export const FILE_FLAGS = {
  filename: {
    short: "f",
    value: "PATH",
    multiple: true,
    help: "A file, folder or URL, or - for standard input",
  },
  recursive: { short: "R", help: "Read the folders inside a folder too" },
} as const satisfies Flags;

export const DEFAULTS_FLAGS = {
  default: {
    value: "FIELD=VALUE",
    multiple: true,
    help: "The apiVersion, kind, name or namespace for objects that have none",
  },
  "append-hash": { help: "Give ConfigMaps and Secrets their content-hashed names" },
} as const satisfies Flags;

export const SELECTOR_FLAGS = {
  selector: {
    short: "l",
    value: "LABELS",
    help: "Only objects whose labels match, such as app=web",
  },
} as const satisfies Flags;

export const SELECTION_FLAGS = {
  ...SELECTOR_FLAGS,
  "field-selector": {
    value: "FIELDS",
    help: "Only objects whose fields match, such as status.phase=Failed",
  },
} as const satisfies Flags;

export const ALL_NAMESPACES_FLAGS = {
  "all-namespaces": { short: "A", help: "In every namespace" },
} as const satisfies Flags;

export const ALL_FLAGS = {
  all: { help: "Every object of the kind" },
  ...ALL_NAMESPACES_FLAGS,
} as const satisfies Flags;

export const TIMEOUT_FLAGS = {
  timeout: { value: "DURATION", help: "Bounds the whole run (default 5m)" },
} as const satisfies Flags;

export const REPORT_FLAGS = {
  output: { short: "o", choices: ["json", "yaml", "name"], help: "Print the report in this form" },
  quiet: { short: "q", help: "Print only changes, warnings and failures" },
} as const satisfies Flags;

/** What every command that writes takes, whatever it writes to. */
export const WRITE_FLAGS = {
  "dry-run": {
    choices: ["server", "none"],
    bare: "server",
    help: "Report what would change, and change nothing",
  },
  ...TIMEOUT_FLAGS,
  ...REPORT_FLAGS,
} as const satisfies Flags;

export const CLUSTER_WRITE_FLAGS = {
  ...WRITE_FLAGS,
  lock: { value: "NAME", help: "Run only while holding this Lease; exit 5 if another run has it" },
  "wait-for-lock": { help: "With --lock, wait until it is free" },
  ...CLUSTER_FLAGS,
} as const satisfies Flags;

export const BODY_FLAGS = {
  validate: {
    choices: ["strict", "warn", "ignore", "true", "false"],
    bare: "strict",
    help: "What the server does about unknown fields (default strict)",
  },
  "field-manager": { value: "NAME", help: "The name recorded as the fields' owner" },
} as const satisfies Flags;

/** kubectl's `true` and `false` are `strict` and `ignore`. */
export function validation(
  flag: typeof BODY_FLAGS.validate.choices[number] | undefined,
): "strict" | "warn" | "ignore" | undefined {
  return flag === "true" ? "strict" : flag === "false" ? "ignore" : flag;
}
