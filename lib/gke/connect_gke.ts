import { check } from "../core/check.ts";
import type { Fields } from "../core/object.ts";
import { checkOptions, type OptionRules, SIGNAL } from "../core/options.ts";
import type { Problems } from "../core/problems.ts";
import { closed, list, MAP, orNull, TEXT, text } from "../core/rules.ts";
import { type Gke, GkeConnection } from "./connection.ts";
import { GKE_NAME } from "./constraints.ts";
import { CREDENTIALS, credentialsFromEnvironment, type GkeCredentials } from "./credentials.ts";
import { expandScopes, scopeFault } from "./scopes.ts";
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

const ENDPOINT = orNull({
  ...text(
    "an https URL, or http on loopback, with no user, query, fragment or version of the API",
    isEndpoint,
  ),
  secret: true,
});

const OPTIONS: OptionRules<ConnectGkeOptions> = {
  project: text("a project's id, here or in GCP_PROJECT", /^[a-z\d][-a-z\d.:]*$/),
  location: text("a zone or region", /^[a-z]+(-[a-z\d]+){1,2}$/),
  cluster: GKE_NAME,
  credentials: orNull(CREDENTIALS),
  scopes: orNull(list(TEXT)),
  endpoints: orNull(closed({ container: ENDPOINT, compute: ENDPOINT, token: ENDPOINT })),
  userAgent: text("printable ASCII", /^[ -~]*$/),
  signal: SIGNAL,
};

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
  check("", options ?? null, MAP);
  const project = options.project ?? process.env.GCP_PROJECT ?? "";
  const listed = options.credentials ? undefined : process.env.GCP_SCOPES?.match(/[^,\s]+/g);
  const scopes = options.scopes ?? listed ?? ["cloud-platform"];
  const credentials = options.credentials ?? credentialsFromEnvironment();
  const more = { required: ["location", "cluster"], check: checkScopes };
  checkOptions({ ...options, project, scopes, credentials }, OPTIONS, more);
  const { location, cluster, signal, userAgent = "" } = options;
  const endpoint = (name: keyof GkeEndpoints): string =>
    options.endpoints?.[name] ?? DEFAULT_ENDPOINTS[name];
  const root = (name: keyof GkeEndpoints): string =>
    new URL(endpoint(name)).href.replace(/\/+$/, "");
  const tokenUrl = endpoint("token");
  return new GkeConnection({ project, location, cluster, signal }, {
    tokens: new Tokens({ credentials, project, scopes: expandScopes(scopes), tokenUrl }),
    bases: { container: `${root("container")}/v1`, compute: `${root("compute")}/compute/v1` },
    userAgent: `keelson ${userAgent}`.trim(),
  });
}

function checkScopes({ scopes }: Fields, problems: Problems): void {
  const fault = scopes?.length === 0
    ? "expected at least one"
    : scopes?.map(scopeFault).find(Boolean);
  if (fault) problems.lacks(["scopes"], fault);
}

function isEndpoint(endpoint: string): boolean {
  const url = URL.parse(endpoint);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1])$/.test(url?.hostname ?? "");
  if (url?.protocol !== "https:" && !(url?.protocol === "http:" && isLoopback)) return false;
  // With a version GKE would answer 404, which reads as a pool that is not there.
  return url.href === url.origin + url.pathname && !/\/v1\w*\/*$/.test(url.pathname);
}
