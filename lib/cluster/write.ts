import { InputError } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { type OptionRules, WRITE_OPTIONS, type WriteOptions } from "../core/options.ts";
import { formatRef, type ObjectRef } from "../core/ref.ts";
import type { Action, Diff, Result } from "../core/result.ts";
import { choice, orNull, TEXT } from "../core/rules.ts";
import { maskSecret, secretsOf } from "../core/secrets.ts";
import { diffObjects } from "../merge/diff.ts";
import type { Cluster, ClusterResponse, RequestOptions } from "./cluster.ts";
import { type NamedScope, objectPath, refOfScope } from "./resource.ts";

/** How the server merges a patch. Custom kinds do not take `strategic`. */
export type PatchType = "merge" | "strategic" | "json";

/** What the server does about an unknown or repeated field. */
export type Validation = "strict" | "warn" | "ignore";

/** What every write of a body that the caller wrote takes. */
export interface BodyOptions extends WriteOptions {
  /**
   * Whether an unknown or repeated field is a failure, a warning or nothing.
   * @default "strict"
   */
  validate?: Validation;
  /**
   * The name under which the server records who set each field.
   * @default "keelson" for `apply`, and otherwise "keelson-patch"
   */
  fieldManager?: string;
}

export type Written = ClusterResponse<KubeObject>;

const CONTENT_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  apply: "application/apply-patch+yaml",
};
const VALIDATIONS = { strict: "Strict", warn: "Warn", ignore: "Ignore" };

export const BODY_OPTIONS: OptionRules<BodyOptions> = {
  ...WRITE_OPTIONS,
  validate: choice(...Object.keys(VALIDATIONS)),
  fieldManager: orNull(TEXT),
};

// Not apply's name, or a later server-side apply would take these fields for its own and drop them.
const PATCH_MANAGER = "keelson-patch";

/** The part of a request that all writes of a body share. */
export function writeRequest(options: BodyOptions, live?: KubeObject): RequestOptions {
  const { validate = "strict", fieldManager = PATCH_MANAGER, dryRun, signal, onEvent } = options;
  return {
    query: {
      fieldManager,
      fieldValidation: VALIDATIONS[validate],
      dryRun: dryRun ? "All" : undefined,
    },
    redact: secretsOf(live),
    retry: "repeatable",
    signal,
    onEvent,
  };
}

export interface PatchRequest {
  type: PatchType | "apply";
  body: unknown;
  /** For `apply`: take over fields that another manager owns. */
  force?: boolean;
  subresource?: string;
  /** So that its Secret values can be hidden if the server quotes them. */
  live?: KubeObject;
}

export function sendPatch(
  cluster: Cluster,
  scope: NamedScope,
  { type, body, force, subresource, live }: PatchRequest,
  options: BodyOptions,
): Promise<Written> {
  const request = writeRequest(options, live);
  return cluster.request(objectPath(scope, subresource), {
    ...request,
    method: "PATCH",
    contentType: CONTENT_TYPES[type],
    query: { ...request.query, force: force || undefined },
    retry: type !== "json" || failsIfRepeated(body as Fields[]) ? "repeatable" : "refused",
    body,
  });
}

/** Sent twice, a JSON patch adds or removes twice. Any other test may well pass again. */
function failsIfRepeated(steps: readonly Fields[]): boolean {
  const first = steps.find((step) => step?.path === "/metadata/resourceVersion");
  return (first?.op === "test" || first?.op === "replace") && !!first.value;
}

/** Refuses a patch of which the server would drop a part, and yet answer with success. */
export function refuseIgnoredPart(scope: NamedScope, body: Fields, subresource?: string): void {
  const ignored = subresource === "status" ? "spec" : "status";
  if (!scope.resource.subresources.includes("status") || !touches(body, ignored)) return;
  throw new InputError(
    `The server ignores ${ignored} in this patch of ${formatRef(refOfScope(scope))}: ` +
      `patch it ${ignored === "spec" ? "without" : "with"} the subresource status`,
  );
}

function touches(body: Fields, field: string): boolean {
  if (!Array.isArray(body)) return Object.keys(body[field] ?? {}).length > 0;
  return body.some((step) => step?.op !== "test" && `${step?.path}/`.startsWith(`/${field}/`));
}

/** An object before and after a write. */
export interface Change {
  before?: KubeObject;
  after?: KubeObject;
  warnings?: string[];
  /** What to call a difference between two existing states. @default "updated" */
  action?: Action;
  /** For a change that the two states do not show. It must hold no secret. */
  diff?: Diff;
}

/** `changed` comes from what the server answered, never from what was sent. */
export function resultOf(ref: ObjectRef, change: Change): Result {
  const { before, after, warnings = [], action = "updated" } = change;
  const diff = change.diff ?? diffObjects(before, after);
  const latest = after ?? before;
  const object = latest && maskSecret(latest);
  if (!diff) return { ref, action: "unchanged", changed: false, object, warnings };
  const done = !before ? "created" : !after ? "deleted" : action;
  return { ref, action: done, changed: true, object, diff, warnings };
}
