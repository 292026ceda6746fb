import { Buffer } from "node:buffer";

const KEY_BLOCK = /-----BEGIN ((?:\w+ )?PRIVATE KEY)-----([\w+/=\s]+)-----END \1-----/;
// The tag that follows a key's version number tells its format.
const LABELS = new Map([[0x30, "PRIVATE KEY"], [0x02, "RSA PRIVATE KEY"], [
  0x04,
  "EC PRIVATE KEY",
]]);

export const EXPECTED_KEY = "must be a PEM private key with no passphrase";

/**
 * The private key in `pem`, labelled by its format, or `undefined` if there is none. kubectl ignores
 * the label, but the runtime silently sends no certificate for one such as `ED25519 PRIVATE KEY`.
 */
export function readClientKey(pem: string): string | undefined {
  const body = KEY_BLOCK.exec(pem)?.[2] ?? "";
  const der = Buffer.from(body, "base64");
  const version = 2 + Math.max(der[1]! - 0x80, 0);
  const label = der[version] === 0x02 && LABELS.get(der[version + 3]!);
  return label ? `-----BEGIN ${label}-----${body}-----END ${label}-----\n` : undefined;
}
