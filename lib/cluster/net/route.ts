import { Buffer } from "node:buffer";

/** How to reach a server, know that it is the right one, and be known to it. */
export interface Route {
  /** May have a path prefix. Holds no user name or password. */
  server: URL;
  /** For messages. Without it, the server's origin names it. */
  label?: string;
  /** PEM: the only authorities to trust. Without it, the runtime's are trusted. */
  ca?: string;
  tlsServerName?: string;
  skipTlsVerify?: boolean;
  proxy?: URL;
  /** PEM: a client certificate and its key. */
  cert?: string;
  key?: string;
}

export const DEFAULT_PORTS: Record<string, number> = {
  "http:": 80,
  "https:": 443,
  "socks5:": 1080,
  "socks5h:": 1080,
};

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The host as a socket wants it: an IPv6 address has no brackets. */
export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || DEFAULT_PORTS[protocol]);
}

export function basicAuth(user: string, password = ""): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}
