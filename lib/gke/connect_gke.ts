import { InputError, throwIfProblems } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import { checkKeys, checkOptions } from "../core/options.ts";
import { type Gke, GkeConnection } from "./connection.ts";
import {
  checkCredentials,
  credentialsFromEnvironment,
  type GkeCredentials,
} from "./credentials.ts";
import { nameFault } from "./rules.ts";
import { expandScope, scopeFault } from "./scopes.ts";
import { GOOGLE_TOKEN_URL, Tokens } from "./tokens.ts";

/** Where requests go. Each is an https URL, or http on loopback. */
export interface GkeEndpoints {
  /**
   * The root of the GKE API, without a version.
   * @default "https://container.googleapis.com"
   */
  container?: string;
  /**
   * The root of the Compute API, which tells a pool's real size.
   * @default "https://compute.googleapis.com"
   */
  compute?: string;
  /**
   * Where a key or a refresh token is exchanged for an access token.
   * @default "https://oauth2.googleapis.com/token"
   */
  token?: string;
}

/** Options for {@link connectGke}. */
export interface ConnectGkeOptions {
  /**
   * The Google Cloud project's id or number.
   * @default the variable GCP_PROJECT
   */
  project?: string;
  /** The cluster's zone or region. */
  location: string;
  /** The cluster's name. */
  cluster: string;
  /**
   * Who to act as.
   * @default what the GCP_* variables say, and otherwise "application-default"
   */
  credentials?: GkeCredentials;
  /**
   * The scopes to ask a token for, as URLs or aliases.
   * @default ["cloud-platform"], or the variable GCP_SCOPES if `credentials` is left out too
   */
  scopes?: readonly string[];
  /** Other addresses than Google's public ones. */
  endpoints?: GkeEndpoints;
  /** Added to the User-Agent header, to tell your script's calls apart in audit logs. */
  userAgent?: string;
  /** Ends every call made with the handle. */
  signal?: AbortSignal;
}

const OPTIONS = "project location cluster credentials scopes endpoints userAgent signal";

const DEFAULT_ENDPOINTS = {
  container: "https://container.googleapis.com",
  compute: "https://compute.googleapis.com",
  token: GOOGLE_TOKEN_URL,
};

/**
 * Names a GKE cluster for the node pool functions. It makes no request, and holds nothing that
 * must be closed.
 *
 * @example Act as a service account
 * ```ts
 * import assert from "node:assert/strict";
 * import { connectGke } from "@keelson/keelson";
 *
 * const credentials = { keyFile: "deployer.json" };
 * const gke = connectGke({ project: "shop", location: "us-central1", cluster: "main", credentials });
 * assert.equal(gke.cluster, "main");
 * ```
 *
 * @param options The cluster, the credentials and the endpoints.
 * @returns The handle that the other functions take first.
 * @throws {InputError} If an option is missing or wrong.
 */
export function connectGke(options: ConnectGkeOptions): Gke {
  if (!isFields(options)) throw new InputError("Expected the project, location and cluster");
  checkOptions(options, OPTIONS.split(" "));
  checkKeys("endpoint", options.endpoints ?? {}, Object.keys(DEFAULT_ENDPOINTS));
  const { location, cluster, signal, userAgent = "" } = options;
  const project = options.project ?? Deno.env.get("GCP_PROJECT") ?? "";
  const credentials = options.credentials ?? credentialsFromEnvironment();
  checkCredentials(credentials);
  const listed = options.credentials ? undefined : Deno.env.get("GCP_SCOPES")?.match(/[^,\s]+/g);
  const scopes = options.scopes ?? listed ?? ["cloud-platform"];
  const endpoint = (name: keyof GkeEndpoints): string =>
    options.endpoints?.[name] ?? DEFAULT_ENDPOINTS[name];

  const faults = {
    project: mismatch(project, /^[a-z\d][-a-z\d.:]*$/, "a project's id, here or in GCP_PROJECT"),
    location: mismatch(location, /^[a-z]+(-[a-z\d]+){1,2}$/, "a zone or region"),
    cluster: nameFault(cluster),
    userAgent: mismatch(userAgent, /^[ -~]*$/, "printable ASCII"),
    scopes: Array.isArray(scopes) && scopes.length > 0
      ? scopes.map((scope) => scopeFault(`${scope}`)).find(Boolean)
      : "expected a list of at least one",
    "the container endpoint": endpointFault(endpoint("container")),
    "the compute endpoint": endpointFault(endpoint("compute")),
    "the token endpoint": endpointFault(endpoint("token")),
  };
  throwIfProblems(
    Object.entries(faults).filter(([, fault]) => fault)
      .map(([option, fault]) => ({ message: `Cannot use ${option}: ${fault}` })),
  );

  const root = (name: keyof GkeEndpoints): string =>
    new URL(endpoint(name)).href.replace(/\/+$/, "");
  const tokenUrl = endpoint("token");
  return new GkeConnection({ project, location, cluster, signal }, {
    tokens: new Tokens({ credentials, project, scopes: scopes.map(expandScope), tokenUrl }),
    bases: { container: `${root("container")}/v1`, compute: `${root("compute")}/compute/v1` },
    userAgent: `keelson ${userAgent}`.trim(),
  });
}

function mismatch(value: unknown, pattern: RegExp, expected: string): string | undefined {
  if (typeof value === "string" && pattern.test(value)) return undefined;
  return `expected ${expected}, received ${value ? `"${value}"` : "nothing"}`;
}

function endpointFault(endpoint: string): string | undefined {
  const url = URL.parse(endpoint);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1])$/.test(url?.hostname ?? "");
  if (!url || (url.protocol !== "https:" && !(url.protocol === "http:" && isLoopback))) {
    return "expected an https URL; a token travels over http only to loopback";
  }
  if (url.href !== url.origin + url.pathname) return "expected no user, query or fragment";
  // GKE would answer 404, which reads as a pool that is not there.
  return /\/v1\w*\/*$/.test(url.pathname) ? "leave out the API's version" : undefined;
}
