import { Buffer } from "node:buffer";

const KEY_BLOCK = /-----BEGIN ((?:\w+ )?PRIVATE KEY)-----([\w+/=\s]+)-----END \1-----/;
// The tag that follows a key's version number tells its format.
const LABEL_PREFIXES: Record<number, string> = { 0x30: "", 0x02: "RSA ", 0x04: "EC " };

/**
 * The private key in `pem`, labelled by its format. kubectl ignores the label, but the runtime
 * silently sends no certificate for one such as `ED25519 PRIVATE KEY`.
 */
export function readClientKey(pem: string, fail: (fault: string) => Error): string {
  const body = KEY_BLOCK.exec(pem)?.[2] ?? "";
  const der = Buffer.from(body, "base64");
  const version = 2 + Math.max(der[1]! - 0x80, 0);
  const prefix = LABEL_PREFIXES[der[version + 3]!];
  if (der[version] !== 0x02 || prefix === undefined) {
    throw fail("must be a PEM private key with no passphrase");
  }
  return `-----BEGIN ${prefix}PRIVATE KEY-----${body}-----END ${prefix}PRIVATE KEY-----\n`;
}
