const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const LABEL_NAME = /^[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

/** RFC 1123 label, as namespaces must be. */
export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && DNS_LABEL.test(text);
}

/** RFC 1123 subdomain, as most names must be. */
export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && text.split(".").every((part) => DNS_LABEL.test(part));
}

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf("/");
  const name = text.slice(slash + 1);
  return name !== "" && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}

export function isLabelValue(text: string): boolean {
  return text === "" || (text.length <= 63 && LABEL_NAME.test(text));
}

export function isLabel(key: string, value: unknown): boolean {
  return isLabelKey(key) && typeof value === "string" && isLabelValue(value);
}

/** Padded, and with no line breaks. */
export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
}

/** The server reads base64 that is wrapped over several lines. */
export function unwrapBase64(text: string): string {
  return text.replace(/[\r\n]/g, "");
}

/** `undefined` for anything but UTF-8 in base64. */
export function decodeBase64Text(base64: string): string | undefined {
  try {
    const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** The one rule that the names of all kinds share: it stays one segment of a URL path. */
export function isPathSegment(text: string): boolean {
  return text !== "" && text !== "." && text !== ".." && !/[/%]/.test(text) && text.isWellFormed();
}
