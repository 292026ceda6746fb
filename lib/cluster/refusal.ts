import { Buffer } from "node:buffer";
import { ApiError } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { scrub } from "../core/scrub.ts";

export interface RefusalContext {
  /** `GET https://host/path`, for a reply that does not say what it is about. */
  request?: string;
  retryAfter?: string;
  /** Where a redirect that was not followed points. */
  redirect?: string;
  /** Values to hide wherever the server quotes them. */
  secrets?: readonly string[];
  /** The request was about a Secret, so no value that the server quotes is safe. */
  aboutSecret?: boolean;
  dryRun?: boolean;
}

const LONGEST_PLAIN_REPLY = 300;
const LONGEST_QUOTED_VALUE = 120;
// Without the object's name in front, many refusals for one missing permission read as one.
const DENIED_OBJECT = /^.*? is forbidden: (?=User ".*" cannot )/;
const DENIED_ACCOUNT =
  /User "system:serviceaccount:([^:]+):[^"]+" cannot (\S+) resource "([^"/]+)(\/[^"]+)?" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/;

/** Turns a Status, or whatever a proxy sent instead, into an error that is safe to print. */
export function toApiError(status: number, body: unknown, context: RefusalContext = {}): ApiError {
  const { request = "the request", secrets = [], aboutSecret = false } = context;
  const clean = (text: unknown): string => scrub(dropEchoes(String(text), aboutSecret), secrets);
  const { reason, message, details }: Fields = isFields(body) && body.kind === "Status" ? body : {};

  let text: string;
  if (status === 401) {
    text = `Unauthorized (401): the server refused the credentials for ${request}; ` +
      "log in again, or check the kubeconfig's user";
  } else if (context.redirect) {
    text = `The server answered ${request} with ${status}, a redirect to ${context.redirect}: ` +
      "only a 307 or 308 within the server is followed, so check the kubeconfig's server";
  } else if (message) {
    text = `${reason || "Refused"} (${status}): ${
      clean(message).replace(DENIED_OBJECT, "").trim()
    }${status === 403 ? adviceOnDenial(clean(message), context.dryRun) : ""}`;
  } else {
    const reply = typeof body === "string" && !aboutSecret ? clean(body).trim() : "";
    text = `The server answered ${request} with ${status}` +
      (reply && `: ${reply.replace(/\s+/g, " ").slice(0, LONGEST_PLAIN_REPLY)}`);
  }

  const retryAfterSeconds = Number(context.retryAfter ?? details?.retryAfterSeconds);
  return new ApiError(text, {
    status,
    reason,
    objectName: details?.name || undefined,
    causes: details?.causes?.map((cause: Fields) => ({
      ...cause,
      message: clean(cause.message ?? ""),
    })),
    retryAfterMs: retryAfterSeconds >= 0 ? retryAfterSeconds * 1000 : undefined,
  });
}

/** For a service account, the rule that it lacks, as `build cronjob --allow` spells it. */
function adviceOnDenial(denial: string, dryRun = false): string {
  if (dryRun && /User ".*" cannot /.test(denial)) {
    return "; a preview is a dry run on the server, which needs the write verbs although it " +
      "writes nothing";
  }
  const [, home, verb, resource, subresource = "", group, namespace] =
    DENIED_ACCOUNT.exec(denial) ?? [];
  if (!verb) return "";
  const rule = `${verb}:${resource}${group && `.${group}`}${subresource}`;
  if (namespace === home) return `; its Role lacks a rule (build cronjob --allow ${rule})`;
  return `; it needs the rule ${rule} in ${namespace ? "a Role there" : "a ClusterRole"}`;
}

/** The texts of `Warning: 299 - "…"` headers, which arrive joined by commas. */
export function parseWarnings(header: string, secrets: readonly string[]): string[] {
  // The server writes UTF-8, and node:http reads headers as Latin-1.
  return [...Buffer.from(header, "latin1").toString().matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g)]
    .map(([, quoted = ""]) => scrub(quoted.replace(/\\(.)/g, "$1"), secrets));
}

/** Validation errors quote the value at fault, which for a patch is the whole object. */
function dropEchoes(text: string, evenShortOnes: boolean): string {
  let kept = "";
  let position = 0;
  for (const match of text.matchAll(/(Invalid|Unsupported|Duplicate) value(?=: )/g)) {
    if (match.index < position) continue;
    const start = match.index + match[0].length;
    const end = endOfValue(text, start + 2);
    if (!evenShortOnes && end - start <= LONGEST_QUOTED_VALUE) continue;
    kept += text.slice(position, start);
    position = end;
  }
  return kept + text.slice(position);
}

/** Finds the end of a quoted string, a JSON value or a Go literal. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let i = start; i < text.length; i++) {
    const character = text.charAt(i);
    if (quoted && character === "\\") i++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if ("{[(".includes(character)) depth++;
    else if (depth === 0 && ":,]".includes(character)) return i;
    else if ("}])".includes(character)) depth--;
  }
  return text.length;
}
