import { Buffer } from "node:buffer";
import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import tls, { type DetailedPeerCertificate, type TLSSocket } from "node:tls";
import { deno } from "../../core/environment.ts";
import { ConnectionError, messageOf } from "../../core/errors.ts";
import { bareHost, type Route } from "./route.ts";
import { certificateFault, certificatesIn } from "./verify.ts";

const UNKNOWN_AUTHORITY = /^UNABLE_TO_(GET|VERIFY)_|SELF_SIGNED/;
const LONGEST_CHAIN = 10;

/** The other end has not shown that it is the server. */
export class UntrustedError extends ConnectionError {
  constructor({ origin }: URL, fault: string) {
    super(`Cannot set up TLS with ${origin}: ${fault}`);
  }
}

/** Starts TLS on a connected socket, and resolves once the server's certificate has passed. */
export async function startTls(socket: Socket, route: Route): Promise<TLSSocket> {
  const { server, ca, cert, key, skipTlsVerify, tlsServerName: name = bareHost(server) } = route;
  const authorities = ca && rewritten(ca);
  if (authorities === "") {
    socket.destroy();
    throw new UntrustedError(server, "the certificate authority given for it is not valid PEM");
  }
  const secured = tls.connect({
    socket,
    host: bareHost(server),
    // An address is checked like a name, but TLS has no way to send it.
    servername: isIP(name) ? undefined : name,
    ca: authorities,
    cert,
    key,
    // With `ca` the verdict is ours alone, as the runtime refuses some chains that kubectl takes.
    rejectUnauthorized: !skipTlsVerify && ca === undefined,
    checkServerIdentity: () => undefined,
  });
  try {
    await once(secured, "secureConnect").catch((error) => {
      if (!UNKNOWN_AUTHORITY.test(error.code)) throw error;
      const setting = deno ? "DENO_TLS_CA_STORE=system" : "NODE_USE_SYSTEM_CA=1";
      const advice = `name it, or if the system trusts it, set ${setting}`;
      const fault = `its certificate authority is unknown (${messageOf(error)}); ${advice}`;
      throw new UntrustedError(server, fault);
    });
    const fault = !skipTlsVerify && faultOf(secured, name, ca);
    if (fault) throw new UntrustedError(server, fault);
    return secured;
  } catch (error) {
    secured.destroy();
    throw error;
  }
}

/** A block that Deno cannot parse would end the process, with an error that nothing can catch. */
function rewritten(ca: string): string {
  return certificatesIn(ca).map(({ der }) => {
    const lines = der.toString("base64").replace(/.{1,64}/g, "$&\n");
    return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
  }).join("");
}

function faultOf(socket: TLSSocket, name: string, ca: string | undefined): string | undefined {
  const chain: Buffer[] = [];
  try {
    let link: DetailedPeerCertificate | undefined = socket.getPeerCertificate(true);
    // A root is its own issuer.
    while (link?.raw && chain.length < LONGEST_CHAIN) {
      chain.push(Buffer.from(link.raw));
      link = link.issuerCertificate === link ? undefined : link.issuerCertificate;
    }
    return certificateFault(chain, name, ca);
  } catch {
    return "one of its certificates is badly encoded";
  }
}
