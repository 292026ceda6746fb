import { optionalVariable } from "../environment.ts";
import { InputError } from "../errors.ts";
import { bareHost, DEFAULT_PORTS, isLoopback, portOf } from "./route.ts";

export const EXPECTED_PROXY = "must be an http, https or socks5 URL";

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for a server. */
export async function proxyFromEnvironment(
  server: URL,
  variable: (name: string) => string | undefined = optionalVariable,
): Promise<URL | undefined> {
  if (isLoopback(server)) return undefined;
  const eitherCase = (name: string): string | undefined =>
    variable(name) ?? variable(name.toLowerCase());
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const text = eitherCase(name);
  if (!text || await isExempt(server, eitherCase("NO_PROXY") ?? "")) return undefined;
  const proxy = parseProxy(text.includes("://") ? text : `http://${text}`);
  if (!proxy) throw new InputError(`Cannot use the proxy: ${name} ${EXPECTED_PROXY}`);
  return proxy;
}

export function parseProxy(text: string): URL | undefined {
  try {
    const url = new URL(text);
    // A stray % in the password would otherwise throw when the first connection is made.
    decodeURIComponent(`${url.username}:${url.password}`);
    return url.protocol in DEFAULT_PORTS && url.hostname ? url : undefined;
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
