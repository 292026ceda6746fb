import type { Buffer } from "node:buffer";
import { verify, X509Certificate } from "node:crypto";

/** One value of DER, the encoding of certificates. */
interface Value {
  tag: number;
  content: Buffer;
  /** With its tag and length. */
  bytes: Buffer;
}

/** The names of one type that a certificate holds, or that an authority is limited to. */
export interface Names {
  dns: string[];
  addresses: Buffer[];
}

const SEQUENCE = 0x30;
const BIT_STRING = 0x03;
const VERSION_3 = "a003020102";

// Object identifiers, in hex.
const KEY_USAGE = "551d0f";
const ALT_NAMES = "551d11";
const BASIC_CONSTRAINTS = "551d13";
const NAME_CONSTRAINTS = "551d1e";
const EXTENDED_KEY_USAGE = "551d25";
const POLICIES = ["551d20", "551d21", "551d24", "551d36"];
const KNOWN = [KEY_USAGE, ALT_NAMES, BASIC_CONSTRAINTS, NAME_CONSTRAINTS, EXTENDED_KEY_USAGE];
const SERVER_PURPOSES = ["2b06010505070301", "551d2500"];
const ECDSA_HASHES = new Map([
  ["2a8648ce3d040302", "sha256"],
  ["2a8648ce3d040303", "sha384"],
  ["2a8648ce3d040304", "sha512"],
]);
const RSA_SHA2_OR_ED25519 = /^(2a864886f70d01010[a-d]|2b6570)$/;

/** What `X509Certificate` does not tell. Making one throws unless the encoding is strict DER. */
export class Certificate {
  readonly isVersion3: boolean;
  readonly #signed: Buffer;
  readonly #algorithm: string;
  readonly #signature: Buffer;
  readonly #issuer: Buffer;
  readonly #subject: Buffer;
  readonly #extensions = new Map<string, { critical: boolean; value: Buffer }>();
  #x509?: X509Certificate;

  constructor(readonly der: Buffer) {
    const [signed, algorithm, signature, ...surplus] = sequence(der);
    const fields = sequence(signed!.bytes);
    this.isVersion3 = fields[0]!.bytes.toString("hex") === VERSION_3;
    const [, signedAlgorithm, issuer, , subject] = fields.slice(fields[0]!.tag === 0xa0 ? 1 : 0);
    // No signature covers what surrounds the signed part, so it may have only one spelling.
    const isExact = surplus.length === 0 && algorithm!.bytes.equals(signedAlgorithm!.bytes) &&
      signature!.tag === BIT_STRING && signature!.content[0] === 0;
    if (!isExact) throw new Error("Not DER");
    this.#signed = signed!.bytes;
    this.#algorithm = sequence(algorithm!.bytes)[0]!.content.toString("hex");
    this.#signature = signature!.content.subarray(1);
    this.#issuer = issuer!.bytes;
    this.#subject = subject!.bytes;
    for (const extension of sequence(fields.find(({ tag }) => tag === 0xa3)?.content)) {
      const [id, ...rest] = sequence(extension.bytes);
      const critical = rest.length === 2 && rest[0]!.content[0] !== 0;
      this.#extensions.set(id!.content.toString("hex"), { critical, value: rest.at(-1)!.content });
    }
  }

  get x509(): X509Certificate {
    return this.#x509 ??= new X509Certificate(this.der);
  }

  get names(): Names {
    return toNames(this.#extension(ALT_NAMES));
  }

  get nameConstraints(): { permittedNames: Names; excludedNames: Names } {
    return { permittedNames: this.#subtrees(0xa0), excludedNames: this.#subtrees(0xa1) };
  }

  get hasUnknownCriticalExtension(): boolean {
    const known = [...KNOWN, ...POLICIES];
    return [...this.#extensions].some(([id, { critical }]) => critical && !known.includes(id));
  }

  get isForServers(): boolean {
    return !this.#extensions.has(EXTENDED_KEY_USAGE) || this.#extension(EXTENDED_KEY_USAGE)
      .some(({ content }) => SERVER_PURPOSES.includes(content.toString("hex")));
  }

  /** Whether it may sign certificates, with this many intermediate authorities below it. */
  maySign(intermediates: number): boolean {
    const [isAuthority, pathLength] = this.#extension(BASIC_CONSTRAINTS);
    const usage = this.#extensions.get(KEY_USAGE)?.value;
    const signsCertificates = !usage || (values(usage)[0]!.content[1]! & 0x04) !== 0;
    const most = pathLength ? parseInt(pathLength.content.toString("hex"), 16) : Infinity;
    return isAuthority?.bytes.toString("hex") === "0101ff" && signsCertificates &&
      intermediates <= most;
  }

  /** A signature by SHA-1 or MD5 counts for nothing, as in kubectl. */
  isSignedBy(issuer: Certificate): boolean {
    if (!this.#issuer.equals(issuer.#subject)) return false;
    try {
      const { publicKey } = issuer.x509;
      // Deno's X509Certificate cannot check a signature on the curve P-521.
      const hash = ECDSA_HASHES.get(this.#algorithm);
      if (hash) return verify(hash, this.#signed, publicKey, this.#signature);
      return RSA_SHA2_OR_ED25519.test(this.#algorithm) && this.x509.verify(publicKey);
    } catch {
      // A key of another type than the signature's.
      return false;
    }
  }

  #extension(id: string): Value[] {
    return sequence(this.#extensions.get(id)?.value);
  }

  #subtrees(tag: number): Names {
    const list = this.#extension(NAME_CONSTRAINTS).find((value) => value.tag === tag);
    return toNames(list ? values(list.content).map(({ bytes }) => sequence(bytes)[0]!) : []);
  }
}

function toNames(names: Value[]): Names {
  const tagged = (tag: number): Buffer[] =>
    names.filter((name) => name.tag === tag).map(({ content }) => content);
  return { dns: tagged(0x82).map((name) => `${name}`.toLowerCase()), addresses: tagged(0x87) };
}

/** The members of the one SEQUENCE that fills `bytes`. */
function sequence(bytes: Buffer | undefined): Value[] {
  if (!bytes) return [];
  const [only, surplus] = values(bytes);
  if (only?.tag !== SEQUENCE || surplus) throw new Error("Not DER");
  return values(only.content);
}

function values(bytes: Buffer): Value[] {
  const found: Value[] = [];
  while (bytes.length > 0) {
    const first = bytes.readUInt8(1);
    const digits = first < 0x80 ? 0 : first - 0x80;
    const length = first < 0x80 ? first : bytes.readUIntBE(2, digits);
    const end = 2 + digits + length;
    const isShortest = digits === 0 || (length >= 0x80 && bytes[2] !== 0);
    if (!isShortest || end > bytes.length) throw new Error("Not DER");
    const whole = bytes.subarray(0, end);
    found.push({ tag: bytes[0]!, content: whole.subarray(2 + digits), bytes: whole });
    bytes = bytes.subarray(end);
  }
  return found;
}
