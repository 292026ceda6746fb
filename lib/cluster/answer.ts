import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";

/** A request, as far as it decides what its answer looks like. */
export interface Question {
  method: string;
  /** With its query. */
  path: string;
  accept: string;
}

/** A successful reply. A stream has no `body` yet. */
export interface Reply {
  contentType?: string;
  body?: unknown;
}

const API_PATH = /^\/(?:api(?:\/[^/]+|\/?$)|apis(?:\/([^/]+)(?:\/[^/]+)?|\/?$))\/?(.*)/;
const NAMESPACE_PREFIX = /^namespaces\/[^/]+\/(?!(status|finalize)$)(?=.)/;
// These APIs give their paths meanings of their own.
const UNCONVENTIONAL_GROUP = /^subresources\.|\.metrics\.k8s\.io$/;
const OBJECT_SUBRESOURCE = /^(status|scale|eviction|ephemeralcontainers|resize|finalize)$/;

/**
 * Whether a 2xx reply can be the API server's answer. A proxy's login or maintenance page is a 200
 * too, and must never pass for an empty list or a finished write.
 */
export function isAnswer({ method, path, accept }: Question, reply: Reply): boolean {
  const [route = "", query] = path.split("?");
  const [isApi, group = "", rest = ""] = API_PATH.exec(route) ?? [];
  const [plural, name, subresource] = rest.replace(NAMESPACE_PREFIX, "").split("/");
  if (!isApi || subresource === "proxy") return true;
  if (reply.contentType?.includes("html")) return false;
  const { body } = reply;
  if (body === undefined || new URLSearchParams(query).has("watch")) return true;
  if (UNCONVENTIONAL_GROUP.test(group) || (subresource && !OBJECT_SUBRESOURCE.test(subresource))) {
    return method === "GET" || body === "" || isKubernetes(body);
  }
  if (!accept.startsWith("application/json") || plural === "watch") return true;

  if (!isKubernetes(body)) return false;
  if (!plural) return body.kind.startsWith("API");
  if (isStatus(body)) {
    return method === "DELETE" || subresource === "eviction" || plural === "bindings";
  }
  if (body.kind === "Table" && accept.includes("as=Table")) return true;
  if (name) return body.metadata?.name === decodeURIComponent(name);
  return method === "POST" ? isFields(body.metadata) : isList(body);
}

function isKubernetes(body: unknown): body is Fields {
  return isFields(body) && typeof body.kind === "string" &&
    !(isStatus(body) && body.status === "Failure");
}

/** A custom kind may be called Status too. */
function isStatus({ kind, apiVersion = "v1" }: Fields): boolean {
  return kind === "Status" && apiVersion === "v1";
}

function isList({ items }: Fields): boolean {
  return items === null || (Array.isArray(items) && items.every((item) => item?.metadata));
}
