import type { Cluster } from "../../cluster/cluster.ts";
import { definedBy, resourceOf } from "../../cluster/definitions.ts";
import { findKind, resolveKind } from "../../cluster/discovery.ts";
import { pathSegment, type Resource } from "../../cluster/resource.ts";
import { chooseNamespace } from "../../cluster/target.ts";
import { hasStatus, InputError, KeelsonError, type Problem } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import type { Manifest } from "../../core/object.ts";
import type { WriteOptions } from "../../core/options.ts";
import { formatRef, groupKindOf, identityOf } from "../../core/ref.ts";
import { labelMatcher, selectorText } from "../../core/selector.ts";
import { normalizeManifests } from "../../manifests/normalize.ts";
import { originOf, uidsReadFrom } from "../../core/origin.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { isSameManifest } from "../../merge/last_applied.ts";
import { withoutBareCollections } from "../../merge/nulls.ts";
import type { InputOptions, Strategy } from "./options.ts";
import { type Task, taskFor } from "../../run/run.ts";
import { CRD, storedScope } from "./kinds.ts";
import { annotationProblems, type Hook, hookOf, type Occasion, runsOn } from "./annotations.ts";

export interface ManifestTask extends Task {
  /** With the cluster's spelling of its type, and a namespace exactly if its kind has one. */
  manifest: Manifest;
  /** About how long the manifest is as JSON, if it came from the input. */
  size?: number;
  /** Set if a CRD in the same input defines its kind: whether the cluster served that kind already. */
  crd?: "served" | "unserved";
  /** In a dry run, a version of its kind that is served while its own is not. */
  servedAs?: Resource;
  /** Why nothing can be sent for it: the cluster does not serve its kind. */
  unknownKind?: KeelsonError;
  hook?: Hook;
  /** Why it is only reported, and is no part of the run. */
  skipped?: string;
  /** This process read it from the very place that it is to be written to. */
  wasRead?: boolean;
  /** If it exists, it is left as it is. */
  createOnly?: boolean;
  /** It did not exist when the call began, whatever is found. */
  isNew?: boolean;
  /** In place of the run's. */
  strategy?: Strategy;
  /** What Helm last deployed of it, if the run takes over from Helm. */
  helmManifest?: Manifest;
  /** For a Job of a release, stands for its manifest and its settings. */
  fingerprint?: string;
}

export interface ReadInputOptions extends InputOptions, WriteOptions {
  /** Makes an unknown kind a task that fails, in place of a problem. */
  continueOnError?: boolean;
  /** Heed Helm's hooks. One for none of these is left out, and nothing that is wrong with it counts. */
  occasions?: Occasion[];
  /** Whether an unknown kind is no problem for the caller even so. */
  excuses?(groupKind: string): Promise<boolean>;
}

type Lookup = Omit<ManifestTask, keyof Task | "manifest"> & {
  resource: Resource;
  problem?: string;
};

/** Checks the whole input against the cluster, and writes nothing. */
export async function readInput(
  cluster: Cluster,
  input: readonly unknown[],
  options: ReadInputOptions,
): Promise<{ tasks: ManifestTask[]; problems: Problem[] }> {
  const { manifests: all, problems, sizes } = normalizeManifests(input, options.defaults);
  const matches = options.labelSelector === undefined
    ? undefined
    : labelMatcher(selectorText(options.labelSelector));
  const manifests = all.filter((manifest) => matches?.(manifest.metadata?.labels) ?? true);
  const lookups = await lookUpKinds(cluster, manifests, options);
  const rename = options.appendHash
    ? (await import("../../manifests/append_hash.ts")).appendHash
    : undefined;

  const readHere = uidsReadFrom(cluster.server, input);
  const tasks: ManifestTask[] = [];
  const firstByIdentity = new Map<string, ManifestTask>();
  for (const manifest of manifests) {
    const lookup = lookups.get(typeOf(manifest)) as Lookup;
    const hook = options.occasions && hookOf(manifest);
    if (hook && !runsOn(hook, ...options.occasions ?? [])) {
      const events = manifest.metadata?.annotations?.["helm.sh/hook"];
      const skipped = `It is a Helm hook for ${events}, which an install or upgrade does not run`;
      const { name, generateName, namespace: own } = manifest.metadata ?? {};
      const { resource } = lookup;
      const namespace = resource.namespaced
        ? own || (options.namespace ?? cluster.namespace)
        : undefined;
      const scope = { resource, namespace, name: name || generateName || "" };
      tasks.push({ ...taskFor(scope), manifest, hook, skipped });
      continue;
    }
    const messages = [...contentProblems(manifest, hook), ...annotationProblems(manifest)];
    if (lookup.problem) messages.push(lookup.problem);
    else if (messages.length === 0) {
      try {
        const task = toTask(cluster, manifest, lookup, options.namespace, rename);
        task.hook = hook;
        task.size = sizes.get(manifest);
        task.wasRead = readHere.has(manifest.metadata?.uid);
        const first = firstByIdentity.get(identityOf(task.ref));
        // A chart may have one name as a hook for each event, and as an ordinary object too.
        if (hook) tasks.push(task);
        else if (!first) {
          firstByIdentity.set(identityOf(task.ref), task);
          tasks.push(task);
        } else if (!isSameManifest(cleanManifest(first.manifest), cleanManifest(task.manifest))) {
          messages.push(`${formatRef(task.ref)} is given twice${firstPlace(first)}, and differs`);
        }
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        messages.push(`${manifest.kind} ${manifest.metadata?.name}: ${error.message}`);
      }
    }
    for (const message of messages) problems.push({ ...originOf(manifest), message });
  }
  return { tasks, problems };
}

function toTask(
  cluster: Cluster,
  written: Manifest,
  { resource, crd, servedAs, unknownKind }: Lookup,
  askedNamespace: string | undefined,
  rename: ((manifest: Manifest) => Manifest) | undefined,
): ManifestTask {
  const meant = withoutBareCollections(written);
  const { namespace: own, ...metadata } = meant.metadata ?? {};
  metadata.name ||= metadata.generateName + crypto.randomUUID().slice(0, 5);
  const namespace = chooseNamespace(cluster, resource, own, askedNamespace);
  const { apiVersion, kind } = resource;
  let manifest: Manifest = {
    ...meant,
    apiVersion,
    kind,
    metadata: namespace ? { ...metadata, namespace } : metadata,
  };
  if (rename && HOLDS_TEXT.has(groupKindOf(manifest))) manifest = rename(manifest);
  const name = manifest.metadata?.name ?? "";
  pathSegment(name);
  const { scope, ref } = taskFor(storedScope({ resource, namespace, name }));
  return { scope, ref, origin: originOf(written), manifest, crd, servedAs, unknownKind };
}

const HOLDS_TEXT = new Map([
  ["ConfigMap", ["data", "binaryData"]],
  ["Secret", ["data", "stringData"]],
]);

function contentProblems(manifest: Manifest, hook?: Hook): string[] {
  const { kind, metadata } = manifest;
  const problems: string[] = [];
  if (!metadata?.name && !(hook && metadata?.generateName)) {
    problems.push(
      metadata?.generateName
        ? `${kind} has only a generateName, so a second run could not find it: give it a name`
        : `${kind} has no metadata.name`,
    );
  }
  for (const field of HOLDS_TEXT.get(groupKindOf(manifest)) ?? []) {
    const values = manifest[field] ?? {};
    const subject = `${kind} ${metadata?.name ?? ""}: ${field}`;
    if (!isFields(values)) problems.push(`${subject} must be a map of keys to text`);
    for (const [key, value] of Object.entries(isFields(values) ? values : {})) {
      if (typeof (value ?? "") === "string") continue;
      problems.push(`${subject}.${key} must be text: quote it`);
    }
  }
  return problems;
}

function firstPlace({ origin: { file, line } = {} }: Task): string {
  return line ? `, first at ${file ? `${file}:` : "line "}${line}` : "";
}

function typeOf({ apiVersion = "", kind }: Manifest): string {
  return `${apiVersion} ${kind}`;
}

const GO_ON = ". To go on with the other kinds, use continueOnError (--continue-on-error)";

async function lookUpKinds(
  cluster: Cluster,
  manifests: readonly Manifest[],
  options: ReadInputOptions,
): Promise<Map<string, Lookup>> {
  const defined = manifests.filter((manifest) => groupKindOf(manifest) === CRD).flatMap(definedBy);
  const asking = { ...options, since: performance.now() };
  const lookUp = async ({ apiVersion, kind = "" }: Manifest): Promise<Lookup> => {
    const own = defined.find((resource) =>
      resource.kind === kind && resource.apiVersion === (apiVersion ?? resource.apiVersion)
    );
    if (own) {
      if (await findKind(cluster, own, asking)) return { resource: own, crd: "served" };
      const servedAs = options.dryRun
        ? await findKind(cluster, { kind: groupKindOf(own) }, asking)
        : undefined;
      return { resource: own, crd: "unserved", servedAs };
    }
    try {
      return { resource: await resolveKind(cluster, { apiVersion, kind }, asking) };
    } catch (error) {
      // The input may hold the cure for an aggregated API that is down.
      const isDown = options.continueOnError && hasStatus(error, 503);
      if (!(error instanceof InputError) && !isDown) throw error;
      const unknownKind = new KeelsonError(error.message, { cause: error });
      const resource = resourceOf(apiVersion ?? "v1", kind, true);
      if (options.continueOnError || await options.excuses?.(groupKindOf(resource))) {
        return { resource, unknownKind };
      }
      return { resource, problem: error.message + (samples.size > 1 ? GO_ON : "") };
    }
  };
  const samples = new Map(manifests.map((manifest) => [typeOf(manifest), manifest]));
  const found = [...samples].map(async ([type, sample]) => [type, await lookUp(sample)] as const);
  return new Map(await Promise.all(found));
}
