import { Buffer } from "node:buffer";
import { isIP } from "node:net";
import { Certificate, type Names } from "./certificate.ts";

/**
 * Why a server that presents `chain` is not to be trusted as `name`, by kubectl's rules, or
 * `undefined` if it is. Without `ca`, the signatures are left to the runtime's own authorities.
 *
 * Given authorities, Deno's `node:tls` matches a chain by names alone if it cannot parse one of its
 * certificates. If that is the server's, it also skips the proof that the server holds the key.
 */
export function certificateFault(
  chain: readonly Buffer[],
  name: string,
  ca: string | undefined,
): string | undefined {
  const [leaf] = parseEach(chain.slice(0, 1));
  if (!leaf) return "its certificate is badly encoded";
  if (!leaf.isVersion3) {
    return "its certificate is X.509 version 1; issue one that has a subjectAltName";
  }
  const fault = ownFault(leaf, "its certificate") ?? nameFault(leaf, name);
  if (fault || ca === undefined) return fault;
  const roots = certificatesIn(ca);
  if (roots.some(({ der }) => der.equals(leaf.der))) return undefined;
  return pathFault([leaf], roots, new Set(parseEach(chain.slice(1))));
}

// Each connection asks twice, and a run opens dozens with the same authorities.
let lastBundle: { pem: string; certificates: Certificate[] } | undefined;

/** Those that can be read. As in kubectl, the rest of a bundle is passed over. */
export function certificatesIn(pem: string): Certificate[] {
  if (lastBundle?.pem === pem) return lastBundle.certificates;
  const blocks = pem.matchAll(/-----BEGIN (?:X509 )?CERTIFICATE-----([^-]+)/g);
  const certificates = parseEach([...blocks].map(([, text]) => Buffer.from(text!, "base64")));
  return (lastBundle = { pem, certificates }).certificates;
}

function parseEach(encoded: readonly Buffer[]): Certificate[] {
  return encoded.flatMap((der) => {
    try {
      return [new Certificate(der)];
    } catch {
      return [];
    }
  });
}

/** Extends `path` to a root. Each intermediate is tried once, which bounds the work. */
function pathFault(
  path: Certificate[],
  roots: Certificate[],
  untried: Set<Certificate>,
): string | undefined {
  let fault: string | undefined = "its certificate is not signed by the certificate authority";
  for (const issuer of [...roots, ...untried]) {
    const isRoot = roots.includes(issuer);
    if (!(isRoot || untried.has(issuer)) || !path.at(-1)!.isSignedBy(issuer)) continue;
    untried.delete(issuer);
    fault = issuerFault(issuer, path, isRoot) ??
      (isRoot ? undefined : pathFault([...path, issuer], roots, untried));
    if (!fault) break;
  }
  return fault;
}

function issuerFault(
  issuer: Certificate,
  path: Certificate[],
  isRoot: boolean,
): string | undefined {
  const whose = "the certificate of its issuer";
  const maySign = issuer.isVersion3 ? issuer.maySign(path.length - 1) : isRoot;
  if (!maySign) return `${whose} may not sign it`;
  if (!isWithinLimits(path[0]!.names, issuer)) return `${whose} does not permit its names`;
  return ownFault(issuer, whose);
}

function ownFault(certificate: Certificate, whose: string): string | undefined {
  const from = new Date(certificate.x509.validFrom);
  const to = new Date(certificate.x509.validTo);
  if (!(Date.now() >= +from)) return `${whose} is not valid until ${from.toJSON()}`;
  if (!(Date.now() <= +to)) return `${whose} expired at ${to.toJSON()}`;
  if (!certificate.isForServers) return `${whose} is not for servers`;
  if (certificate.hasUnknownCriticalExtension) return `${whose} has an unknown critical extension`;
}

function nameFault({ names, x509 }: Certificate, name: string): string | undefined {
  const host = name.toLowerCase().replace(/\.$/, "");
  const spellings = [host, host.replace(/^[^.]+\./, "*.")];
  if (isIP(name) ? x509.checkIP(name) : names.dns.some((dns) => spellings.includes(dns))) return;
  const given = x509.subjectAltName?.replace(/[^ -~]/g, "?");
  return `its certificate ${given ? `is for ${given}, not` : "has no subjectAltName for"} ${name}`;
}

function isWithinLimits(names: Names, issuer: Certificate): boolean {
  const { permittedNames, excludedNames } = issuer.nameConstraints;
  const obeys = <T>(all: T[], permitted: T[], excluded: T[], isIn: (a: T, b: T) => boolean) =>
    all.every((name) =>
      (permitted.length === 0 || permitted.some((limit) => isIn(name, limit))) &&
      !excluded.some((limit) => isIn(name, limit))
    );
  return obeys(names.dns, permittedNames.dns, excludedNames.dns, isInDomain) &&
    obeys(names.addresses, permittedNames.addresses, excludedNames.addresses, isInRange);
}

function isInDomain(name: string, domain: string): boolean {
  return name === domain || name.endsWith(/^[^.]/.test(domain) ? `.${domain}` : domain);
}

/** A range is an address followed by its mask. */
function isInRange(address: Buffer, range: Buffer): boolean {
  return range.length === 2 * address.length &&
    address.every((byte, i) => ((byte ^ range[i]!) & range[address.length + i]!) === 0);
}
