import { KNOWN_RESOURCES } from "../builders/cron_job/resources.ts";
import { check } from "../core/check.ts";
import { startRead } from "../core/deadline.ts";
import { ConnectionError } from "../core/errors.ts";
import { isDnsSubdomain } from "../core/names.ts";
import type { Fields } from "../core/object.ts";
import {
  type CallOptions,
  type OptionRules,
  READ_OPTIONS,
  type ReadLimits,
} from "../core/options.ts";
import { groupOf } from "../core/ref.ts";
import { choice, FLAG, VERB, WORD } from "../core/rules.ts";
import { type Cluster, withListener } from "./cluster.ts";
import { resourceOf } from "./definitions.ts";
import { findKind } from "./discovery.ts";
import type { Resource, Scope } from "./resource.ts";
import {
  chooseNamespace,
  resolveTarget,
  type Selection,
  type Target,
  toSelection,
} from "./target.ts";

/** Options of {@link canI}. */
export interface CanIOptions extends CallOptions, ReadLimits {
  /**
   * Ask about a subresource, such as `log` or `scale`.
   * @default the objects themselves
   */
  subresource?: string;
  /**
   * Ask whether it is allowed in every namespace.
   * @default false
   */
  allNamespaces?: boolean;
}

const OPTIONS: OptionRules<CanIOptions> = {
  ...READ_OPTIONS,
  subresource: WORD,
  allNamespaces: FLAG,
};

const REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
const SIGNER = /^signers\.certificates\.k8s\.io\/(.+)$/;
const HTTP_VERB = choice("get", "post", "put", "patch", "delete", "head", "options", "*");
/** What rules can name although discovery does not list it. */
const UNLISTED: Resource[] = [
  { ...resourceOf("*/*", "*", true), plural: "*" },
  resourceOf("v1", "User", false),
  resourceOf("v1", "Group", false),
];

/**
 * Asks the server whether this connection may do something. Admission can still refuse it.
 *
 * @example Check before the first write
 * ```ts ignore
 * import { canI, connect } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * if (!await canI(cluster, "patch", "deploy/web")) throw new Error("This account cannot deploy");
 * ```
 *
 * @param cluster The connection.
 * @param verb A verb of RBAC, such as `list` or `delete`, or `*` for all.
 * @param target A kind, one object, `*`, a subresource as a Role names it (`pods/log`), or a path
 * such as `/metrics`.
 * @param options The namespace or subresource to ask about.
 * @returns Whether it is allowed.
 * @throws {InputError} For an unknown verb or kind, so that a slip does not pass for "no". A kind
 * that is given as `PLURAL.GROUP` is asked about even if the cluster does not list it.
 */
export async function canI(
  cluster: Cluster,
  verb: string,
  target: Target,
  options: CanIOptions = {},
): Promise<boolean> {
  using call = startRead(options, OPTIONS);
  options = withListener(cluster, call);
  const { signal, onEvent } = options;
  const isPath = typeof target === "string" && target.startsWith("/");
  check("verb", verb ?? null, isPath ? HTTP_VERB : VERB);
  const spec = isPath
    ? { nonResourceAttributes: { verb, path: target } }
    : { resourceAttributes: { verb, ...await attributesOf(cluster, target, options) } };
  const request = { method: "POST", body: { spec }, retry: "repeatable", signal, onEvent } as const;
  const { allowed, evaluationError } = (await cluster.request(REVIEWS, request)).body.status ?? {};
  if (typeof allowed !== "boolean") {
    throw new ConnectionError(`The access review from ${cluster.server} has no answer in it`);
  }
  if (!allowed && evaluationError) {
    onEvent?.({ type: "warning", message: `Not every rule could be read: ${evaluationError}` });
  }
  return allowed;
}

async function attributesOf(
  cluster: Cluster,
  target: Target,
  options: CanIOptions,
): Promise<Fields> {
  const scope = await scopeOf(cluster, target, options);
  const { resource, labelSelector, fieldSelector } = scope;
  let { name } = scope;
  let { subresource } = options;
  if (typeof target === "string" && name && !subresource && resource.subresources.includes(name)) {
    [name, subresource] = [undefined, name];
  }
  return {
    group: groupOf(resource.apiVersion),
    resource: resource.plural,
    subresource,
    name,
    // A request about a namespace counts as being in it, so a Role there can allow it.
    namespace: resource.apiVersion === "v1" && resource.kind === "Namespace"
      ? name
      : scope.namespace,
    labelSelector: labelSelector ? { rawSelector: labelSelector } : undefined,
    fieldSelector: fieldSelector ? { rawSelector: fieldSelector } : undefined,
  };
}

async function scopeOf(cluster: Cluster, target: Target, options: CanIOptions): Promise<Scope> {
  // A signer's name has a slash, which that of no stored object may have.
  const signer = typeof target === "string" ? SIGNER.exec(target)?.[1] : undefined;
  const selection = toSelection(signer ? "signers.certificates.k8s.io" : target);
  const { name = signer, namespace: own } = selection;
  const resource = UNLISTED.find(({ plural }) => plural === selection.kind) ??
    await unlistedInGroup(cluster, selection, options);
  if (!resource) return await resolveTarget(cluster, target, options);
  if (options.allNamespaces && !own) return { resource, name };
  return { resource, name, namespace: chooseNamespace(cluster, resource, own, options.namespace) };
}

/** Rules can name a `PLURAL.GROUP` that discovery does not list, such as KubeVirt's subresources. */
async function unlistedInGroup(
  cluster: Cluster,
  { apiVersion, kind }: Selection,
  options: CanIOptions,
): Promise<Resource | undefined> {
  const [, plural, group = ""] = /^(\*|[a-z0-9-]+)\.(.+)$/.exec(kind) ?? [];
  if (apiVersion || !plural || !isDnsSubdomain(group)) return undefined;
  if (await findKind(cluster, { kind }, options)) return undefined;
  const known = KNOWN_RESOURCES.find((one) => one.group === group && one.plural === plural);
  if (!known && plural !== "*") {
    const message = `The cluster lists no kind "${kind}", so its name is sent unchecked`;
    options.onEvent?.({ type: "warning", message });
  }
  return { ...resourceOf(`${group}/*`, plural, known?.namespaced ?? true), plural };
}
