// IP addresses, CIDRs and URLs, read as Go reads them.

/** An address, or a CIDR. */
export interface Address {
  /** In its canonical spelling. */
  value: string;
  /** The 32 or 128 binary digits of the address. */
  bits: string;
  /** How many of them name the network. */
  prefix: number;
}

export function isIpv4(text: string): boolean {
  return /^\d+(\.\d+){3}$/.test(text) && text.split(".").every((part) => Number(part) < 256);
}

export function isIpv6(text: string): boolean {
  return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
}

const shortIpv6 = (text: string): string => new URL(`http://[${text}]`).hostname.slice(1, -1);

/** Stricter than a schema's formats: no leading zero, and no IPv4 address inside an IPv6 one. */
export function parseIp(text: string): Address | undefined {
  const binary = (groups: string[], radix: number, width: number): string =>
    groups.map((group) => parseInt(group || "0", radix).toString(2).padStart(width, "0")).join("");
  if (isIpv4(text) && !/\b0\d/.test(text)) return fromBits(binary(text.split("."), 10, 8));
  if (!isIpv6(text) || /^::ffff:\w+:\w+$/.test(shortIpv6(text))) return undefined;
  const [head, tail = ""] = shortIpv6(text).split("::").map((it) => binary(it.split(":"), 16, 16));
  return fromBits(head!.padEnd(128 - tail.length, "0") + tail);
}

export function parseCidr(text: string): Address | undefined {
  const [, address = "", prefix] = /^(.*)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const ip = parseIp(address);
  return ip && Number(prefix) <= ip.bits.length ? fromBits(ip.bits, Number(prefix)) : undefined;
}

export function fromBits(bits: string, prefix?: number): Address {
  const address = bits.length === 32
    ? bits.match(/.{8}/g)!.map((group) => parseInt(group, 2)).join(".")
    : shortIpv6(bits.match(/.{16}/g)!.map((group) => parseInt(group, 2).toString(16)).join(":"));
  const value = prefix === undefined ? address : `${address}/${prefix}`;
  return { value, bits, prefix: prefix ?? bits.length };
}

export function contains(network: Address, { bits, prefix }: Address): boolean {
  return bits.length === network.bits.length && prefix >= network.prefix &&
    bits.startsWith(network.bits.slice(0, network.prefix));
}

export type Url = Record<"value" | "scheme" | "host" | "path" | "query", string>;

const URL_PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:([^/?]*)@)?([^/?]*))?([^?]*)\??(.*)$/is;
const USER = /^([\w.~!$&'()*+,;=:@-]|%[\da-f]{2})*$/i;
const HOST = /^([\w.~!$&'()*+,;=:<>"\]\P{ASCII}-]|%[89a-f][\da-f])*$/iu;

/** An absolute URL or an absolute path. `URL` would repair much that Go refuses. */
export function parseUrl(value: string): Url | undefined {
  const [, scheme = "", user = "", host = "", path = ""] = URL_PARTS.exec(value)!;
  if (/[^ -~\P{ASCII}]/u.test(value) || !(scheme || value[0] === "/" || value === "*")) return;
  const hostname = /:[^:\]]*$/.test(host) ? /^(.*):\d*$/.exec(host)?.[1] ?? " " : host;
  const bracketed = /^\[([^%]*)(%25.+)?\]$/.exec(hostname)?.[1];
  if (scheme && !(USER.test(user) && (bracketed ? isIpv6(bracketed) : HOST.test(hostname)))) return;
  if (path[0] === "/" && /%(?![\da-f]{2})/i.test(path)) return;
  const [, , , , bare = "", query = ""] = URL_PARTS.exec(value.replace(/#.*/s, ""))!;
  return { value, scheme: scheme.toLowerCase(), host, path: /^[/*]/.test(bare) ? bare : "", query };
}
