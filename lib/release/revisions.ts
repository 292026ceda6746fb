// How a release's history is stored. Nothing but a rollback and hooks depends on it.
import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { hookOf, runsOn } from "../apply/input/annotations.ts";
import type { ApplyOptions } from "../apply/input/options.ts";
import type { ManifestTask } from "../apply/input/read_input.ts";
import type { SetPlace } from "../apply/input/set_name.ts";
import { fingerprintOf } from "../apply/set/apply_set.ts";
import type { Caller } from "../apply/set/helm_release.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readList } from "../cluster/read.ts";
import { isFields, overlay, parseJson, sortedJson } from "../core/json.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import { formatRef, identityOf, refOf } from "../core/ref.ts";
import { isSecretOrConfigMap } from "../core/unset_values.ts";
import { cleanManifest } from "../merge/clean_manifest.ts";
import { taskFor } from "../run/run.ts";

/** On all that a release stores in Secrets, with the release's name. */
export const RELEASE_LABEL = "keelson.dev/release";
const REVISION_LABEL = "keelson.dev/revision";
/** Names the format and its version. */
const TYPE = "keelson.dev/release.v1";
/** A Secret holds 1 MiB. */
const PART_BYTES = 900 * 1024;
const SECRETS = resourceOf("v1", "Secret", true);

/** All that it takes to release a revision again. */
export interface Content {
  objects: Manifest[];
  options: Pick<
    ApplyOptions,
    "strategy" | "patchTypes" | "forceConflicts" | "fieldManager" | "validate"
  >;
}

export interface StoredRevision {
  number: number;
  secrets: KubeObject[];
  /** Written last, so without it the revision was never completed. */
  head?: KubeObject;
}

/** Oldest first. */
export async function readRevisions(
  { cluster, options }: Caller,
  { namespace, name }: SetPlace,
): Promise<StoredRevision[]> {
  const labelSelector = `${RELEASE_LABEL}=${name},${REVISION_LABEL}`;
  const { items } = await readList(
    cluster,
    { resource: SECRETS, namespace, labelSelector },
    options,
  );
  return [...Map.groupBy(items, ({ metadata }) => Number(metadata.labels?.[REVISION_LABEL]))]
    .filter(([number]) => Number.isSafeInteger(number))
    .map(([number, secrets]) => ({
      number,
      secrets,
      head: secrets.find(({ metadata }) => metadata.name === nameOf(name, number)),
    }))
    .sort((a, b) => a.number - b.number);
}

/** Nothing if it is damaged, or in a later format. */
export function contentOf({ secrets, head }: StoredRevision): Content | undefined {
  if (head?.type !== TYPE) return undefined;
  try {
    const pieces = Array.from({ length: Number(atob(head.data.parts)) }, (_, part) => {
      const name = head.metadata.name + (part ? `.${part}` : "");
      return Buffer.from(
        secrets.find(({ metadata }) => metadata.name === name)?.data.content,
        "base64",
      );
    });
    const content = parseJson(gunzipSync(Buffer.concat(pieces)).toString());
    return content.objects.every(isFields) ? content : undefined;
  } catch {
    return undefined;
  }
}

/** Why a completed revision has no content. */
export function whyUnreadable({ number, head }: StoredRevision): string {
  const why = head?.type === TYPE ? "is damaged or lacks a part" : "is from a newer Keelson";
  return `Cannot read revision ${number}: ${formatRef(head!)} ${why}`;
}

/**
 * The writes that add each of `contents` that differs from the one before it: its parts, then its
 * head. `released` are the objects of `newest`.
 */
export function planRevisions(
  { namespace, name }: SetPlace,
  newest: StoredRevision | undefined,
  released: Manifest[] | undefined,
  contents: readonly Content[],
): ManifestTask[][][] {
  let number = newest?.number ?? 0;
  // One that cannot be read stands for nothing, so the same input is stored again.
  let previous = { digest: released && newest?.head?.data.digest, objects: released };
  return contents.flatMap(({ objects: given, options }) => {
    const byIdentity = (a: Manifest, b: Manifest): number =>
      identityOf(refOf(a)) < identityOf(refOf(b)) ? -1 : 1;
    const objects = given.map(cleanManifest).sort(byIdentity);
    // A chart may render a hook's Secret anew each time, or only while it finds none.
    const steady = objects.filter((one) => !hookOf(one) || runsOn(hookOf(one), "delete"));
    const digest = btoa(fingerprintOf(sortedJson({ objects: steady, options })));
    if (digest === previous.digest && !hasNewHookSettings(previous.objects, objects)) return [];
    previous = { digest, objects };
    const labels = { [RELEASE_LABEL]: name, [REVISION_LABEL]: String(++number) };
    const bytes = gzipSync(sortedJson({ objects, options }));
    const length = Math.ceil(bytes.length / PART_BYTES);
    const [head, ...parts] = Array.from({ length }, (_, part): ManifestTask => {
      const content = bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES).toString("base64");
      const metadata = { name: nameOf(name, number) + (part ? `.${part}` : ""), namespace, labels };
      const data = part ? { content } : { content, digest, parts: btoa(String(length)) };
      const manifest = { apiVersion: "v1", kind: "Secret", metadata, type: TYPE, data };
      const task = taskFor({ resource: SECRETS, namespace, name: metadata.name });
      return { ...task, manifest, size: content.length, strategy: "replace", unlisted: true };
    });
    return [[parts, [head as ManifestTask]]];
  });
}

/** Whether an upgrade would write a ConfigMap or Secret as a hook, and `earlier` has none like it. */
export function hasNewHookSettings(earlier: Manifest[] = [], objects: Manifest[]): boolean {
  const textsOf = (some: Manifest[]): string[] =>
    some.filter((one) => isSecretOrConfigMap(one) && runsOn(hookOf(one), "upgrade")).map((one) => {
      const name = one.metadata?.generateName ?? one.metadata?.name;
      return sortedJson(overlay(cleanManifest(one), { metadata: { name } }));
    });
  return !new Set(textsOf(objects)).isSubsetOf(new Set(textsOf(earlier)));
}

function nameOf(release: string, number: number): string {
  return `keelson-release-${release}.v${number}`;
}
