import { optionalVariable } from "../../core/environment.ts";
import { InputError } from "../../core/errors.ts";
import { bareHost, DEFAULT_PORTS, isLoopback, portOf } from "./route.ts";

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
  const url = text.includes("://") ? text : `http://${text}`;
  return parseProxy(url, (fault) => new InputError(`Cannot use the proxy: ${name} ${fault}`));
}

export function parseProxy(text: string, fail: (fault: string) => Error): URL {
  const url = URL.parse(text);
  if (url?.hostname && url.protocol in DEFAULT_PORTS && !/%(?![\da-f]{2})/i.test(text)) return url;
  throw fail("must be an http, https or socks5 URL");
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
