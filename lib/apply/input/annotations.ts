// The annotations, ours and Helm's, that change what a run does with an object.
import {
  malformedAnnotations,
  RESTART,
  SHARED,
  WAVE,
  WHOLE_NUMBER,
} from "../../core/annotations.ts";
import type { Manifest } from "../../core/object.ts";
import { isSecretOrConfigMap } from "../../core/unset_values.ts";

/** On a Job of a release, the fingerprint of its manifest and settings. */
export const JOB_VERSION = "keelson.dev/run";
/** On a Secret, the claims of its readers, for a later run that no longer finds those readers. */
export const KEPT_FOR = "keelson.dev/kept-for";
const HELM_EVENT = /^((pre|post)-(install|upgrade|delete|rollback)|test(-success)?)$/;

/** What a run is to Helm's hooks. */
export type Occasion = "install" | "upgrade" | "delete";

export interface Hook {
  /** Such as `pre-install`. None if one is unknown, since Helm then discards the object. */
  events: string[];
  weight: number;
  deletePolicies: string[];
}

export function hookOf(manifest: Manifest): Hook | undefined {
  const events = listOf(manifest, "helm.sh/hook");
  if (events.length === 0) return undefined;
  const policies = listOf(manifest, "helm.sh/hook-delete-policy");
  return {
    events: events.every((event) => HELM_EVENT.test(event)) ? events : [],
    weight: numberOf(manifest, "helm.sh/hook-weight"),
    deletePolicies: policies.length > 0 ? policies : ["before-hook-creation"],
  };
}

export function runsOn(hook: Hook | undefined, ...occasions: Occasion[]): boolean {
  return hook?.events.some((event) => occasions.some((one) => event.endsWith(one))) ?? false;
}

/** A ConfigMap or Secret that each upgrade writes as a hook and leaves, for pods to read. */
export function isHookSetting(manifest: Manifest): boolean {
  const hook = isSecretOrConfigMap(manifest) ? hookOf(manifest) : undefined;
  return runsOn(hook, "upgrade") && !hook?.deletePolicies.includes("hook-succeeded");
}

export function waveOf(manifest: Manifest | undefined): number {
  return numberOf(manifest, WAVE);
}

export function hasWave(manifest: Manifest | undefined): boolean {
  return annotation(manifest, WAVE) !== "";
}

export function reloadsItself(workload: Manifest): boolean {
  return annotation(workload, RESTART) === "false";
}

/** Several releases may hold it, as they do the CRDs of a chart, so it is a member of none. */
export function isShared(manifest: Manifest | undefined): boolean {
  return annotation(manifest, SHARED) === "true";
}

export function isKeptByPolicy(live: Manifest): boolean {
  return annotation(live, "helm.sh/resource-policy") === "keep";
}

export function annotationProblems(manifest: Manifest): string[] {
  return malformedAnnotations(manifest).map(({ key, expected }) =>
    `${manifest.kind} ${manifest.metadata?.name}: the annotation ${key} must be ${expected}`
  );
}

function numberOf(manifest: Manifest | undefined, key: string): number {
  const text = annotation(manifest, key);
  return WHOLE_NUMBER.test(text) ? Number(text) : 0;
}

function listOf(manifest: Manifest, key: string): string[] {
  return annotation(manifest, key).split(",").map((item) => item.trim()).filter(Boolean);
}

function annotation(manifest: Manifest | undefined, key: string): string {
  return String(manifest?.metadata?.annotations?.[key] ?? "").trim().toLowerCase();
}
