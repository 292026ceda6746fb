// The types that Kubernetes adds to CEL. The server has checked a rule's types when it took the
// CRD, so no function checks which of them it was given.

import { getOwn } from "../../core/json.ts";
import { toBillionths } from "../../core/quantity.ts";
import {
  type Address,
  contains,
  fromBits,
  parseCidr,
  parseIp,
  parseUrl,
  type Url,
} from "../addresses.ts";
import { NAMED_FORMATS } from "../formats.ts";
import { cel } from "../libraries.ts";
import { fail, type Functions, opaque, optional, type Value } from "./values.ts";

/** Makes a parser into a function such as `ip`, which fails for what it cannot read. */
function reader<T extends { value: unknown }>(
  type: string,
  parse: (text: string, option?: boolean) => T | undefined,
): (text: string, option?: boolean) => T {
  return (text, option) => opaque(type, parse(text, option) ?? fail(`the text is no ${type}`));
}

const toIp = reader("IP address", parseIp);
const toCidr = reader("CIDR", parseCidr);
const within = (...networks: string[]) => (ip: Address): boolean =>
  networks.some((network) => contains(parseCidr(network)!, ip));

const UNSPECIFIED = ["0.0.0.0/32", "::/128"];
const LOOPBACK = ["127.0.0.0/8", "::1/128"];
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10"];
const MANY_HOSTS = ["224.0.0.0/4", "ff00::/8", "255.255.255.255/32"];

const ADDRESSES: Functions = {
  "ip(string)": toIp,
  "isIP(string)": (text: string) => Boolean(parseIp(text)),
  "ip.isCanonical(string)": (text: string) => toIp(text).value === text,
  "string(Address)": ({ value }: Address) => value,
  "IP.family()": ({ bits }: Address) => bits.length === 32 ? 4n : 6n,
  "IP.isUnspecified()": within(...UNSPECIFIED),
  "IP.isLoopback()": within(...LOOPBACK),
  "IP.isLinkLocalUnicast()": within(...LINK_LOCAL),
  "IP.isLinkLocalMulticast()": ({ value }: Address) => /^(224\.0\.0\.|ff\w2:)/.test(value),
  "IP.isGlobalUnicast()": (ip: Address) =>
    !within(...UNSPECIFIED, ...LOOPBACK, ...LINK_LOCAL, ...MANY_HOSTS)(ip),
  "cidr(string)": toCidr,
  "isCIDR(string)": (text: string) => Boolean(parseCidr(text)),
  "CIDR.containsIP(IP)": contains,
  "CIDR.containsIP(string)": (cidr: Address, text: string) => contains(cidr, toIp(text)),
  "CIDR.containsCIDR(CIDR)": contains,
  "CIDR.containsCIDR(string)": (cidr: Address, text: string) => contains(cidr, toCidr(text)),
  "CIDR.ip()": ({ bits }: Address) => toIp(fromBits(bits).value),
  "CIDR.prefixLength()": ({ prefix }: Address) => BigInt(prefix),
  "CIDR.masked()": ({ bits, prefix }: Address) =>
    toCidr(fromBits(bits.slice(0, prefix).padEnd(bits.length, "0"), prefix).value),
};

const URLS: Functions = {
  "url(string)": reader("URL", parseUrl),
  "isURL(string)": (text: string) => Boolean(parseUrl(text)),
  "URL.getScheme()": ({ scheme }: Url) => scheme,
  "URL.getHost()": ({ host }: Url) => host,
  "URL.getHostname()": ({ host }: Url) => host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1"),
  "URL.getPort()": ({ host }: Url) => /:(\d*)$/.exec(host)?.[1] ?? "",
  "URL.getEscapedPath()": ({ path }: Url) =>
    /^[\w.~!$&'()*+,;=:@[\]%/-]*$/.test(path) ? path : encodeURI(decodeURIComponent(path))
      .replace(/[!'()*?#]/g, (it) => `%${it.charCodeAt(0).toString(16).toUpperCase()}`),
  "URL.getQuery()"({ query }: Url): Value {
    const pairs = query.split("&").filter((pair) => !/;|%(?![\da-f]{2})/i.test(pair));
    const values = new URLSearchParams(pairs.join("&"));
    return new Map([...values.keys()].map((key) => [key, values.getAll(key)]));
  },
};

interface Ordered {
  value: unknown;
  /** Compared part by part. A number comes before text, and no part before either. */
  order: (bigint | string)[];
}

function compare({ order: left }: Ordered, { order: right }: Ordered): bigint {
  for (let i = 0; i < left.length && i < right.length; i++) {
    const [a, b] = [left[i]!, right[i]!];
    if (a !== b) return (typeof a === typeof b ? a < b : typeof a === "bigint") ? -1n : 1n;
  }
  return BigInt(Math.sign(left.length - right.length));
}

interface Quantity extends Ordered {
  /** In billionths. */
  value: bigint;
  isInteger: boolean;
}

const BILLION = 10n ** 9n;

function quantity(value: bigint, mayBeInteger: boolean): Quantity {
  const isInteger = mayBeInteger && BigInt.asIntN(64, value / BILLION) * BILLION === value;
  return opaque("quantity", { value, order: [value], isInteger });
}

function add(left: Quantity, right: Quantity | bigint, sign = 1n): Quantity {
  const { value, isInteger } = typeof right === "bigint" ? quantity(right * BILLION, true) : right;
  return quantity(left.value + sign * value, left.isInteger && isInteger);
}

// To the server, 1000m, 1.0, 1.5Gi and 1Pi are no integers.
const NO_INTEGER = /[mun]$|\.\d+(.i)?$|[PE]i$|\d{3}Ti$|\d{6}Gi$/;

/** A bare unit, such as `Gi`, is zero. */
const billionths = (text: string): bigint | undefined =>
  toBillionths(text.replace(/^(?=[a-z])/i, "0"));

const QUANTITIES: Functions = {
  "quantity(string)": (text: string) =>
    quantity(billionths(text) ?? fail("the text is no quantity"), !NO_INTEGER.test(text)),
  "isQuantity(string)": (text: string) => billionths(text) !== undefined,
  "sign(Quantity)": ({ value }: Quantity) => BigInt(Math.sign(Number(value))),
  "Quantity.isInteger()": ({ isInteger }: Quantity) => isInteger,
  "Quantity.asInteger()": ({ value, isInteger }: Quantity) =>
    isInteger ? value / BILLION : fail("the quantity is no integer"),
  "Quantity.asApproximateFloat()": ({ value }: Quantity) => Number(`${value}e-9`),
  "Quantity.add(dyn)": add,
  "Quantity.sub(dyn)": (left: Quantity, right: Quantity | bigint) => add(left, right, -1n),
  "Ordered.compareTo(Ordered)": compare,
  "Ordered.isLessThan(Ordered)": (a: Ordered, b: Ordered) => compare(a, b) < 0,
  "Ordered.isGreaterThan(Ordered)": (a: Ordered, b: Ordered) => compare(a, b) > 0,
};

const SEMVER = /^(\d+\.\d+\.\d+)(?:-([a-z\d.-]+))?(?:\+[a-z\d-]+(?:\.[a-z\d-]+)*)?$/i;

/** To normalize is to accept `v1.02` as `1.2.0`. */
function parseSemver(text: string, normalize?: boolean): Ordered | undefined {
  if (normalize) {
    text = text.replace(/^v/, "").replace(/^\d+$/, "$&.0").replace(/^\d+\.\d+$/, "$&.0")
      .replace(/^[\d.]+/, (numbers) => numbers.replace(/\b0+\B/g, ""));
  }
  const [, release = "", candidate] = SEMVER.exec(text) ?? [];
  // A release comes after its candidates.
  const parts = (candidate ? `${release}.0.${candidate}` : `${release}.1`).split(".");
  if (parts.some((part) => /^(0\d+)?$/.test(part))) return undefined;
  return { value: parts.join("."), order: parts.map((it) => /^\d+$/.test(it) ? BigInt(it) : it) };
}

const VERSIONS: Functions = {
  "semver(string, bool?)": reader("semantic version", parseSemver),
  "isSemver(string, bool?)": (text: string, lax?: boolean) => Boolean(parseSemver(text, lax)),
  "Semver.major()": ({ order }: Ordered) => order[0],
  "Semver.minor()": ({ order }: Ordered) => order[1],
  "Semver.patch()": ({ order }: Ordered) => order[2],
};

const format = (value: string): Value =>
  getOwn(NAMED_FORMATS, value) && opaque("format", { value });

const FORMATS: Functions = {
  ...Object.fromEntries(
    Object.keys(NAMED_FORMATS).map((it) => [`format.${it}()`, () => format(it)]),
  ),
  "format.named(string)": (name: string) => optional(format(name)),
  "Format.validate(string)"({ value }: Value, text: string): Value {
    const { holds, noun } = NAMED_FORMATS[value]!;
    return optional(holds(text) ? undefined : cel().celList([`must be ${noun}`]));
  },
};

export const TYPES: Functions[] = [ADDRESSES, URLS, QUANTITIES, VERSIONS, FORMATS];
