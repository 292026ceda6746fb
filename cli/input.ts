import { readInput } from "../lib/apply/input/read_input.ts";
import type { Cluster } from "../lib/cluster/cluster.ts";
import type { Target } from "../lib/cluster/target.ts";
import { check } from "../lib/core/check.ts";
import { Deadline } from "../lib/core/deadline.ts";
import { InputError, KeelsonError, type Problem } from "../lib/core/errors.ts";
import type { Manifest } from "../lib/core/object.ts";
import { labelMatcher } from "../lib/core/selector.ts";
import { gatherManifests } from "../lib/manifests/load_manifests.ts";
import { MANIFEST_DEFAULTS } from "../lib/manifests/normalize.ts";
import type { FlagValues } from "./command.ts";
import type { CLUSTER_FLAGS, DEFAULTS_FLAGS, FILE_FLAGS, SELECTOR_FLAGS } from "./flags.ts";

type FileFlags = FlagValues<
  typeof FILE_FLAGS & typeof DEFAULTS_FLAGS & typeof SELECTOR_FLAGS & typeof CLUSTER_FLAGS
>;

/** The objects of `-f`. If some cannot be read, the error also lists what is wrong with the rest. */
export async function readFiles(cluster: Cluster, flags: FileFlags): Promise<Manifest[]> {
  const { filename, recursive, namespace, selector: labelSelector } = flags;
  if (!filename) throw new InputError("Give the manifests with -f: a file, a folder, a URL or -");
  const defaults = readPairs("--default", flags.default);
  check("--default", defaults, MANIFEST_DEFAULTS);
  const { signal } = cluster;
  const { manifests, problems } = await gatherManifests(filename, { recursive, defaults, signal });
  if (problems.length === 0) return manifests;

  // A cluster that is out of reach must not hold up the news about a file.
  using patience = new Deadline("1s");
  const options = { namespace, labelSelector, signal: patience.signal };
  const plan = await readInput(cluster, manifests, options).catch((error) => {
    if (error instanceof KeelsonError) return { problems: [] };
    throw error;
  });
  throw new InputError([...problems, ...plan.problems].sort(byPlace));
}

function byPlace(a: Problem, b: Problem): number {
  return (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0);
}

/** The values of a repeated `KEY=VALUE` flag. An error never quotes one, since it may be secret. */
export function readPairs(flag: string, pairs: readonly string[] = []): Record<string, string> {
  const entries = new Map<string, string>();
  for (const pair of pairs) {
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new InputError(`The flag ${flag} takes KEY=VALUE`);
    if (entries.has(key)) throw new InputError(`The flag ${flag} gives "${key}" twice`);
    entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

/** kubectl's ways to name objects: `deploy/web svc/web`, `deploy web api`, `deploy,svc -l app=web`. */
export function readTargets(
  words: readonly string[],
  flags: { selector?: string; "field-selector"?: string } = {},
): Target[] {
  const [first, ...names] = words;
  if (!first) throw new InputError("Name the objects, as in deploy/web or deploy -l app=web");
  const selectors = { labelSelector: flags.selector, fieldSelector: flags["field-selector"] };
  if (first.includes("/")) {
    return words.map((word) => {
      const [, kind, name] = /^([^/]*)\/(.*)$/s.exec(word) ?? [];
      if (kind === undefined) throw new InputError(`Expected KIND/NAME, received "${word}"`);
      return { kind, name, ...selectors };
    });
  }
  return first.split(",").flatMap((kind) =>
    names.length > 0
      ? names.map((name) => ({ kind, name, ...selectors }))
      : [{ kind, ...selectors }]
  );
}

/** For a command about exactly one object: `deploy/web` or `deploy web`. */
export function readTarget(words: readonly string[]): Target {
  const [target, ...others] = readTargets(words);
  if (!target || others.length > 0) throw new InputError("Name one object, as in deploy/web");
  return target;
}

/** For a command that takes either `-f` or names. */
export async function readFilesOrTargets(
  cluster: Cluster,
  flags: FileFlags & { "field-selector"?: string },
  words: readonly string[],
): Promise<Target[]> {
  if (!flags.filename) return readTargets(words, flags);
  if (words.length > 0 || flags["field-selector"]) {
    throw new InputError("Give either -f, or names and field selectors, not both");
  }
  const manifests = await readFiles(cluster, flags);
  if (flags.selector === undefined) return manifests;
  const matches = labelMatcher(flags.selector);
  return manifests.filter((manifest) => matches(manifest.metadata?.labels));
}

/** `release` and `history` take a bare name, so one may be meant as a release here too. */
export function refuseBareName([word, ...more]: readonly string[], flags: object): void {
  const selects = ["filename", "selector", "field-selector", "all"].some((name) => name in flags);
  if (!word || word.includes("/") || more.length > 0 || selects) return;
  throw new InputError(
    `Give KIND/NAME for one object, --set ${word} for a release, or add --all for a whole kind`,
  );
}
