import { InputError } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import { didYouMean } from "../../core/suggest.ts";
import { readDocuments } from "../../manifests/read_text.ts";
import { Entry } from "./entry.ts";
import type { Issuer } from "./renewing.ts";

const KINDS = ["cluster", "user", "context"] as const;
type Kind = typeof KINDS[number];

/** The entries of one or more kubeconfig files, by kind and name. */
export interface Kubeconfig extends Record<Kind, Map<string, Entry>> {
  /** Where it came from, for messages. */
  source: string;
  currentContext?: string;
}

/** What one context amounts to. */
export interface ResolvedContext {
  cluster: Entry;
  user: Entry;
  namespace?: string;
  /** Logs in by means that a kubeconfig cannot express. */
  ownIssuer?: Issuer;
}

/** Merges as kubectl does: the first file to define a name, or the current context, wins. */
export async function readKubeconfig(paths: string[], signal?: AbortSignal): Promise<Kubeconfig> {
  const merged: Kubeconfig = {
    source: paths.join(", "),
    cluster: new Map(),
    user: new Map(),
    context: new Map(),
  };
  for (const path of paths) {
    const root = await readRoot(path, signal);
    const currentContext = root.text("current-context");
    merged.currentContext ??= currentContext;
    for (const kind of KINDS) merged[kind] = new Map([...entriesOf(root, kind), ...merged[kind]]);
  }
  return merged;
}

export function selectContext(config: Kubeconfig, wanted?: string): ResolvedContext {
  const name = wanted || config.currentContext;
  if (!name) {
    throw new InputError(
      `Cannot choose a cluster: ${config.source} has no current-context, so name a context` +
        choices(config, "context"),
    );
  }
  const context = findEntry(config, "context", name);
  const user = context.text("user");
  return {
    cluster: findEntry(config, "cluster", context.requiredText("cluster")),
    user: user ? findEntry(config, "user", user) : new Entry("the anonymous user", {}),
    namespace: context.text("namespace"),
  };
}

function findEntry(config: Kubeconfig, kind: Kind, name: string): Entry {
  const entry = config[kind].get(name);
  if (entry) return entry;
  const advice = didYouMean(name, config[kind].keys()) || choices(config, kind);
  throw new InputError(`Cannot find ${kind} ${JSON.stringify(name)} in ${config.source}${advice}`);
}

const MOST_CHOICES = 10;

function choices(config: Kubeconfig, kind: Kind): string {
  const names = [...config[kind].keys()].sort().map((name) => JSON.stringify(name));
  const more = names.length > MOST_CHOICES ? ` and ${names.length - MOST_CHOICES} more` : "";
  return `; it has ${names.slice(0, MOST_CHOICES).join(", ") || `no ${kind}s`}${more}`;
}

async function readRoot(path: string, signal?: AbortSignal): Promise<Entry> {
  // Absolute, so that a token file is still found after the script changes folder.
  const file = path.startsWith("/") ? path : (await import("node:path")).resolve(path);
  const [first, second] = await readDocuments(file, { signal });
  const fields = first?.value ?? {};
  if (!isFields(fields) || (fields.kind || "Config") !== "Config") {
    const message = "This is not a kubeconfig: expected a mapping of kind Config";
    throw new InputError([{ file, line: first?.line, message }]);
  }
  if (second) {
    const message =
      "A kubeconfig is one document: to merge several, list their files in KUBECONFIG";
    throw new InputError([{ file, line: second.line, message }]);
  }
  return new Entry("the kubeconfig", fields, file);
}

function entriesOf(root: Entry, kind: Kind): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [index, { fields }] of root.sections(`${kind}s`).entries()) {
    const item = new Entry(`${kind} number ${index + 1}`, fields, root.file);
    const name = item.text("name") ?? "";
    const label = `${kind} ${JSON.stringify(name)}`;
    if (entries.has(name)) throw root.error(`it defines ${label} twice`);
    entries.set(name, new Entry(label, item.section(kind)?.fields ?? {}, root.file));
  }
  return entries;
}
