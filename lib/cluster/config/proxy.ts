import { InputError } from "../../core/errors.ts";
import type { Entry } from "./entry.ts";
import { optionalVariable } from "./system.ts";

const DEFAULT_PORTS = new Map([["http:", 80], ["https:", 443], ["socks5:", 1080], [
  "socks5h:",
  1080,
]]);
const EXPECTED = "must be an http, https or socks5 URL";

/** The cluster's `proxy-url`, or else what the environment asks for. */
export async function findProxy(
  cluster: Entry,
  server: URL,
  variable: (name: string) => string | undefined = optionalVariable,
): Promise<URL | undefined> {
  const configured = cluster.text("proxy-url");
  if (configured) {
    const proxy = parseProxy(configured);
    if (!proxy) throw cluster.error(`proxy-url ${EXPECTED}`);
    return proxy;
  }
  if (isLoopback(server)) return undefined;
  const eitherCase = (name: string): string | undefined =>
    variable(name) ?? variable(name.toLowerCase());
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const text = eitherCase(name);
  if (!text || await isExempt(server, eitherCase("NO_PROXY") ?? "")) return undefined;
  const proxy = parseProxy(text.includes("://") ? text : `http://${text}`);
  if (!proxy) throw new InputError(`Cannot use the proxy: ${name} ${EXPECTED}`);
  return proxy;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The host as a socket wants it: an IPv6 address has no brackets. */
export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || DEFAULT_PORTS.get(protocol));
}

function parseProxy(text: string): URL | undefined {
  try {
    const url = new URL(text);
    // A stray % in the password would otherwise throw when the first connection is made.
    decodeURIComponent(`${url.username}:${url.password}`);
    return DEFAULT_PORTS.has(url.protocol) && url.hostname ? url : undefined;
  } catch {
    return undefined;
  }
}

/** Go's reading of NO_PROXY: `*`, address ranges, and addresses or domains with optional ports. */
async function isExempt(server: URL, noProxy: string): Promise<boolean> {
  const { BlockList, isIP } = await import("node:net");
  const host = bareHost(server);
  const port = String(portOf(server));
  const family = isIP(host);

  function isInRange(address: string, bits?: string): boolean {
    const most = family === 4 ? 32 : 128;
    const prefix = bits === undefined ? most : Number(bits);
    if (isIP(address) !== family || prefix > most) return false;
    const range = new BlockList();
    const type = family === 4 ? "ipv4" : "ipv6";
    range.addSubnet(address, prefix, type);
    return range.check(host, type);
  }

  return noProxy.toLowerCase().split(",").map((rule) => rule.trim()).some((rule) => {
    if (rule === "*") return true;
    const range = /^(.+)\/(\d+)$/.exec(rule);
    if (range) return family !== 0 && isInRange(range[1]!, range[2]);
    const [, name = rule, onlyPort = port] = /^\[(.+)\]:(\d+)$/.exec(rule) ??
      /^([^:]+):(\d+)$/.exec(rule) ?? [];
    if (name === "" || onlyPort !== port) return false;
    if (family !== 0) return isInRange(name);
    const domain = name.replace(/^\*\./, ".");
    return host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`);
  });
}
