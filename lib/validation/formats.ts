import { isBase64, isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "../core/names.ts";
import { isIpv4, isIpv6, parseUrl } from "./addresses.ts";
import type { Test } from "./scalars.ts";

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && Boolean(new Date(text).toJSON()?.startsWith(text));
}

const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export function isDateTime(text: string): boolean {
  return isDate(text.slice(0, 10)) && TIME.test(text.slice(10));
}

function isCidr(text: string): boolean {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return Number(bits) <= (isIpv4(address) ? 32 : isIpv6(address) ? 128 : -1);
}

const GO_DURATION = /^[+-]?(0|((\d+(\.\d*)?|\.\d+)(ns|[uµ]s|ms|[smh]))+)$/;
const UNITS: [name: RegExp, count: bigint, unit: string][] = [
  [/^(ns$|nano)/i, 1n, "ns"],
  [/^([uµ]s$|micro)/i, 1n, "us"],
  [/^(ms$|milli)/i, 1n, "ms"],
  [/^(s$|sec)/i, 1n, "s"],
  [/^(m$|min)/i, 1n, "m"],
  [/^(hr?$|hour)/i, 1n, "h"],
  [/^(d$|day)/i, 24n, "h"],
  [/^(wk?$|week)/i, 168n, "h"],
];

/** A schema's duration, which may be `2 days`, as Go writes one. Empty if it is none. */
export function goDuration(text: string): string {
  if (GO_DURATION.test(text)) return text;
  return [...text.matchAll(/(?<!\d)(\d+)\s*([a-zµ]+)/gi)].map(([, digits, word]) => {
    const [, count = 0n, unit] = UNITS.find(([name]) => name.test(word!)) ?? [];
    return unit ? `${BigInt(digits!) * count}${unit}` : "";
  }).join("");
}

export const A_TIME = "a time such as 2030-01-31T12:00:00Z";

/** In the pattern, `X` is a hexadecimal digit. */
function matching(noun: string, pattern: string): Test<string> {
  return { noun, holds: (text) => RegExp(pattern.replaceAll("X", "\\p{AHex}"), "u").test(text) };
}

const uuid = (version = "X", variant = "X"): Test<string> =>
  matching(
    version === "X" ? "a UUID" : `a UUID of version ${version}`,
    `^X{8}-?X{4}-?${version}X{3}-?${variant}X{3}-?X{12}$`,
  );

const LABEL: Test<string> = { noun: "a DNS label such as my-name", holds: isDnsLabel };
const SUBDOMAIN: Test<string> = { noun: "a DNS name such as example.com", holds: isDnsSubdomain };
const LETTER_LABEL: Test<string> = {
  noun: "a DNS label that starts with a letter",
  holds: (text) => isDnsLabel(text) && /^[a-z]/.test(text),
};

/** A name that the server completes, so that it may end in a dash. */
const prefixOf = ({ noun, holds }: Test<string>): Test<string> => ({
  noun: `the start of ${noun}`,
  holds: (text) => holds(text.replace(/.-$/, "a")),
});

// As on the server, a name with no dot may have a dash only in second place.
const HOSTNAME = /^(?=.{1,255}$)(C-?C{0,62}|(C((C|-){0,61}C)?\.)+\p{L}{2,63})$/u.source
  .replaceAll("C", "[\\d\\p{S}\\p{L}]");
const MAC = /^(XX([:-])XX((\2XX){4}|(\2XX){6}|(\2XX){18})|XXXX((\.XXXX){2,3}|(\.XXXX){9}))$/;

const SHARED: Record<string, Test<string>> = {
  byte: { noun: "base64", holds: (text) => text !== "" && isBase64(text) },
  date: { noun: "a date such as 2030-01-31", holds: isDate },
  datetime: { noun: A_TIME, holds: (text) => isDateTime(text.toUpperCase()) },
  uri: { noun: "a URL or an absolute path", holds: (text) => Boolean(parseUrl(text)) },
  uuid: uuid(),
};

/** The formats of a schema, without their dashes. The server ignores one that it does not know. */
export const FORMATS: Record<string, Test<string>> = {
  ...SHARED,
  duration: { noun: "a duration such as 90s", holds: (text) => goDuration(text) !== "" },
  ipv4: { noun: "an IPv4 address", holds: (it) => isIpv4(it) || (isIpv6(it) && it.includes(".")) },
  ipv6: { noun: "an IPv6 address", holds: isIpv6 },
  cidr: { noun: "an address range such as 10.0.0.0/8", holds: isCidr },
  email: matching("an email address", /^[^@]+@[^\s@,;]+\s*(\(.*\))?$/.source),
  hostname: matching("a host name", HOSTNAME),
  mac: matching("a MAC address", MAC.source),
  uuid3: uuid("3"),
  uuid4: uuid("4", "[89abAB]"),
  uuid5: uuid("5", "[89abAB]"),
};

/** The formats that a CEL rule can name. */
export const NAMED_FORMATS: Record<string, Test<string>> = {
  ...SHARED,
  dns1123Label: LABEL,
  dns1123LabelPrefix: prefixOf(LABEL),
  dns1123Subdomain: SUBDOMAIN,
  dns1123SubdomainPrefix: prefixOf(SUBDOMAIN),
  dns1035Label: LETTER_LABEL,
  dns1035LabelPrefix: prefixOf(LETTER_LABEL),
  qualifiedName: { noun: "a name such as example.com/My-Name", holds: isLabelKey },
  labelValue: { noun: "a label value", holds: isLabelValue },
};
