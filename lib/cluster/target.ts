import { check } from "../core/check.ts";
import { InputError } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import { isDnsLabel } from "../core/names.ts";
import type { Manifest } from "../core/object.ts";
import { AFTER_THE_TARGET, type CallOptions, type OptionRules } from "../core/options.ts";
import { ANY, closed } from "../core/rules.ts";
import { type LabelSelector, selectorText } from "../core/selector.ts";
import type { Cluster } from "./cluster.ts";
import { resolveKind } from "./discovery.ts";
import { type NamedScope, pathSegment, type Resource, type Scope } from "./resource.ts";

/** Objects of one kind: one by name, those that match, or all. */
export interface Selection {
  /** A kind, plural or short name, as kubectl takes it: `Deployment`, `deploy`, `certificates.cert-manager.io`. */
  kind: string;
  /**
   * Group and version, such as `apps/v1`.
   * @default the version that the cluster prefers
   */
  apiVersion?: string;
  /** One object. */
  name?: string;
  /**
   * Where the objects are.
   * @default the call's namespace, then the connection's
   */
  namespace?: string;
  /** The objects whose labels match. */
  labelSelector?: LabelSelector;
  /** The objects whose fields match, such as `status.phase=Failed`. */
  fieldSelector?: string;
}

/**
 * What a call is about: text such as `"deploy/web"` or `"pods"`, a selection, an object, or a typed
 * kind such as `Pod` or `Deployment.named("web")`.
 */
export type Target = string | Selection | Manifest;

export interface TargetOptions extends CallOptions {
  allNamespaces?: boolean;
}

// Their values are checked below, where those of the other forms of target are too.
const SELECTION: OptionRules<Selection> = {
  kind: ANY,
  apiVersion: ANY,
  name: ANY,
  namespace: ANY,
  labelSelector: ANY,
  fieldSelector: ANY,
};

export function isObjectTarget(target: Target): target is Manifest {
  return isFields(target) && "metadata" in target;
}

/** Takes a bare name, or a selection with no kind, to be of the kind that the call is about. */
export function withKind(
  type: { apiVersion: string; kind: string },
  target: Target | Partial<Selection>,
): Target {
  if (typeof target === "string") return target.includes("/") ? target : { ...type, name: target };
  if (!isFields(target) || isObjectTarget(target as Target) || target.kind) return target as Target;
  return { ...target, apiVersion: target.apiVersion ?? type.apiVersion, kind: type.kind };
}

/** Reads any form of target. A slip must never widen it from one object to all. */
export function toSelection(target: Target): Selection {
  let selection: Partial<Selection>;
  if (typeof target === "string") {
    const [kind, ...name] = target.split("/");
    selection = name.length > 0 ? { kind, name: name.join("/") } : { kind };
  } else if (typeof target === "function") {
    const { apiVersion, kind } = target as Selection;
    selection = { apiVersion, kind };
  } else if (isObjectTarget(target)) {
    const { apiVersion, kind, metadata } = target;
    selection = { apiVersion, kind, name: metadata?.name ?? "", namespace: metadata?.namespace };
  } else {
    selection = target ?? {};
    check("target", { ...selection }, closed(SELECTION, { hints: AFTER_THE_TARGET }));
  }
  const { kind, name, labelSelector, fieldSelector } = selection;
  if (typeof kind !== "string" || kind === "") {
    throw new InputError('A target needs a kind, as in "deploy/web" or { kind, name }');
  }
  if (name === "") throw new InputError(`The target of kind ${kind} has an empty name`);
  if (fieldSelector !== undefined && !String(fieldSelector).includes("=")) {
    throw new InputError(`Cannot read field selector "${fieldSelector}": expected FIELD=VALUE`);
  }
  if (name !== undefined) pathSegment(name);
  if (name !== undefined && (labelSelector !== undefined || fieldSelector !== undefined)) {
    throw new InputError(`The target ${kind}/${name} has both a name and a selector: give one`);
  }
  return { ...selection, kind };
}

export async function resolveTarget(
  cluster: Cluster,
  target: Target,
  options: TargetOptions = {},
): Promise<Scope> {
  const selection = toSelection(target);
  const { kind, name, fieldSelector } = selection;
  if (kind.includes(",")) {
    throw new InputError(`Only list takes several kinds, as in "${kind}": give each as a target`);
  }
  const labelSelector = selection.labelSelector === undefined
    ? undefined
    : selectorText(selection.labelSelector);
  const resource = await resolveKind(cluster, selection, options);
  const namespace = options.allNamespaces && !selection.namespace
    ? undefined
    : chooseNamespace(cluster, resource, selection.namespace, options.namespace);
  return { resource, namespace, name, labelSelector, fieldSelector };
}

/** For a call that is about exactly one object. */
export async function resolveNamed(
  cluster: Cluster,
  target: Target,
  options: CallOptions = {},
): Promise<NamedScope> {
  const { kind, name } = toSelection(target);
  if (name === undefined) throw new InputError(`Expected one object, as in "${kind}/NAME"`);
  return { ...await resolveTarget(cluster, target, options), name };
}

/** An object that was read from a cluster stands for its uid, so that no write hits a namesake. */
export function withUidOf(target: Target, scope: NamedScope): NamedScope {
  const uid = isObjectTarget(target) && target.metadata?.uid;
  return uid ? { ...scope, uid } : scope;
}

/** The object's own namespace, then the call's, then the connection's. */
export function chooseNamespace(
  cluster: Cluster,
  resource: Resource,
  own: string | undefined,
  asked: string | undefined,
): string | undefined {
  if (!resource.namespaced) return undefined;
  if (own && asked && own !== asked) {
    throw new InputError(`The namespace "${own}" contradicts "${asked}", which was asked for`);
  }
  const namespace = own || (asked ?? cluster.namespace);
  if (isDnsLabel(namespace)) return namespace;
  throw new InputError(
    `Cannot use "${namespace}" as a namespace: expected lower-case letters, digits and hyphens`,
  );
}
