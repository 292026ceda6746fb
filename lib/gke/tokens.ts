import { deno } from "../core/environment.ts";
import { ConnectionError, InputError, KeelsonError, messageOf } from "../core/errors.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { type GkeCredentials, readCredentialFile } from "./credentials.ts";
import { NetworkError } from "../core/transient.ts";
import { fetchFailure, parseObject } from "./failures.ts";

export const GOOGLE_TOKEN_URL = "https://oauth2.googleapis.com/token";
const TOKEN_TIMEOUT_MS = 30_000;

export interface TokenSettings {
  credentials: GkeCredentials;
  project: string;
  scopes: string[];
  tokenUrl: string;
}

interface Client {
  getRequestHeaders(): Promise<Headers>;
}

/** The headers that say who is calling. Google's library caches a token and renews it in time. */
export class Tokens {
  readonly #settings: TokenSettings;
  #client?: Promise<Client>;

  constructor(settings: TokenSettings) {
    this.#settings = settings;
  }

  async headers(): Promise<Headers> {
    try {
      return await (await (this.#client ??= openClient(this.#settings))).getRequestHeaders();
    } catch (error) {
      this.forget();
      throw explain(error);
    }
  }

  /** Makes the next request fetch a new token, and read the key again. */
  forget(): void {
    this.#client = undefined;
  }
}

async function openClient(settings: TokenSettings): Promise<Client> {
  const { credentials, project, scopes, tokenUrl } = settings;
  if (typeof credentials === "object" && "accessToken" in credentials) {
    const { accessToken: token } = credentials;
    return {
      getRequestHeaders: async () => bearer(typeof token === "string" ? token : await token()),
    };
  }
  const { Compute, GoogleAuth, JWT } = await import("google-auth-library");
  // The library has Google's address built in, and ignores the one in a key.
  const fetchImplementation: Untyped = (url: URL, init: RequestInit) =>
    fetch(`${url}` === GOOGLE_TOKEN_URL ? tokenUrl : url, {
      ...init,
      redirect: "manual",
      signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
    });
  if (credentials === "application-default") {
    // Without a project, the library would run gcloud to find one.
    const client = await new GoogleAuth({ projectId: project, scopes }).getClient();
    replaceFetch(client, fetchImplementation);
    return client;
  }
  if ("machineAccount" in credentials) {
    return new Compute({ serviceAccountEmail: credentials.machineAccount, scopes });
  }
  const { client_email: email, private_key: key, private_key_id: keyId, universe_domain } =
    await readKey(credentials);
  const transporterOptions = { fetchImplementation };
  return new JWT({ transporterOptions, email, key, keyId, universe_domain, scopes });
}

/**
 * Left alone, the library uses `node:https`, which under Deno accepts a forged version 1
 * certificate. `fetch` does not. Clients that impersonate or federate hold further clients.
 */
function replaceFetch(client: Untyped, fetchImplementation: typeof fetch): void {
  if (!client) return;
  // To present a client certificate, the library goes back to `node:https` whatever it was given.
  if (client.credentialSourceType === "certificate") {
    if (!deno) return;
    throw new InputError(
      "Cannot use X.509 federated credentials under Deno, where Google's library would trust a forged server; give an access token, as from gcloud auth print-access-token",
    );
  }
  client.transporter.defaults.fetchImplementation = fetchImplementation;
  replaceFetch(client.sourceClient, fetchImplementation);
  replaceFetch(client.stsCredential, fetchImplementation);
}

function bearer(token: unknown): Headers {
  if (typeof token !== "string" || !/^[!-~]+$/.test(token.trim())) {
    throw new InputError("Cannot use the access token: expected one word of printable ASCII");
  }
  return new Headers({ authorization: `Bearer ${token.trim()}` });
}

async function readKey(given: { keyFile: string } | { key: string | Fields }): Promise<Fields> {
  const file = "keyFile" in given ? given.keyFile : undefined;
  const contents = "keyFile" in given
    ? await readCredentialFile(given.keyFile, "The key file")
    : given.key;
  const key = typeof contents === "string" ? parseObject(contents.trim()) : contents;
  if (typeof key?.client_email === "string" && typeof key.private_key === "string") return key;
  const fault = key
    ? "it lacks client_email or private_key; for other kinds of credentials, set GOOGLE_APPLICATION_CREDENTIALS"
    : "it is not JSON";
  throw new InputError([{ file, message: `Cannot use the service account key: ${fault}` }]);
}

// The original is left off as a cause: it holds the request, and so a signed assertion.
function explain(error: Untyped): KeelsonError {
  if (error instanceof KeelsonError) return error;
  // A JSON parser quotes the text around a fault.
  const detail = error instanceof SyntaxError
    ? "the file of credentials is not JSON"
    : messageOf(error).replace(/\.$/, "");
  const status = error?.response?.status;
  if (error?.config && !status) return fetchFailure("Cannot get a Google token", error);
  const mayPass = status === 429 || status >= 500;
  return new (mayPass ? NetworkError : ConnectionError)(`Cannot get a Google token: ${detail}`);
}
