import type { Route } from "./net/route.ts";

/** Where a cluster is and how to be let in, whichever way that was configured. */
export interface Endpoint extends Omit<Route, "cert" | "key"> {
  namespace: string;
  credentials: CredentialSource;
}

export interface Credentials {
  /** `authorization` and `impersonate-*`. */
  headers: Record<string, string | string[]>;
  /** PEM. */
  cert?: string;
  key?: string;
}

export interface CredentialSource {
  /** Cached, and shared between concurrent callers. Returns the same object until it is renewed. */
  current(signal?: AbortSignal): Promise<Credentials>;
  /** Hears that the server answered `refused` with 401; says whether to ask again and retry. */
  renew(refused: Credentials): boolean;
}
