import { Buffer } from "node:buffer";
import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { TLSSocket } from "node:tls";

/** One value of DER. Text is hex. */
export function der(tag: number, ...parts: (Uint8Array | string | false | undefined)[]) {
  const content = Buffer.concat(
    parts.filter(Boolean).map((part) => Buffer.from(part as string, "hex")),
  );
  const { length } = content;
  const size = length < 0x80
    ? [length]
    : length < 0x100
    ? [0x81, length]
    : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}

export const dns = (name: string) => der(0x82, Buffer.from(name));
export const ip = (hex: string) => der(0x87, hex);
export const extension = (id: string, value: Buffer) =>
  der(0x30, der(0x06, id), "0101ff", der(0x04, value));
export const names = (...all: Buffer[]) => extension("551d11", der(0x30, ...all));
export const authority = (pathLength?: string) =>
  extension("551d13", der(0x30, "0101ff", pathLength && der(0x02, pathLength)));
export const LOCAL = names(dns("localhost"), ip("7f000001"));

export interface Issued {
  name: string;
  der: Buffer;
  cert: string;
  key: string;
  privateKey: KeyObject;
}

export interface IssueOptions {
  /** By default it signs itself. */
  by?: Issued;
  /** With none, it is version 1. */
  extensions?: Buffer[];
  days?: [from: number, to: number];
  type?: "P-256" | "P-384" | "P-521" | "rsa" | "ed25519";
  sha1?: boolean;
}

/** Makes a certificate in memory, including ones that openssl would not. */
export function issue(name: string, options: IssueOptions = {}): Issued {
  const { by, extensions, days = [-1, 1], type = "P-256", sha1 } = options;
  const { publicKey, privateKey } = type.startsWith("P-")
    ? generateKeyPairSync("ec", { namedCurve: type })
    : generateKeyPairSync(type as "rsa", { modulusLength: 2048 });
  const signer = by ?? { name, privateKey };
  const [hash, algorithm] = {
    ec: sha1 ? ["sha1", "06072a8648ce3d0401"] : ["sha512", "06082a8648ce3d040304"],
    rsa: ["sha256", "06092a864886f70d01010b0500"],
    ed25519: [null, "06032b6570"],
  }[signer.privateKey.asymmetricKeyType as "ec"];
  const distinguished = (common: string) =>
    der(0x30, der(0x31, der(0x30, "0603550403", der(0x0c, Buffer.from(common)))));
  const time = (day: number) =>
    der(
      0x17,
      Buffer.from(new Date(Date.now() + day * 864e5).toJSON().replace(/^..|[-:T]|\.\d+/g, "")),
    );
  const signed = der(
    0x30,
    extensions && "a003020102",
    "020101",
    der(0x30, algorithm),
    distinguished(signer.name),
    der(0x30, ...days.map(time)),
    distinguished(name),
    publicKey.export({ type: "spki", format: "der" }),
    extensions && der(0xa3, der(0x30, ...extensions)),
  );
  const signature = der(0x03, "00", sign(hash, signed, signer.privateKey));
  const whole = der(0x30, signed, der(0x30, algorithm), signature);
  const key = `${privateKey.export({ type: "pkcs8", format: "pem" })}`;
  return { name, der: whole, cert: pem(whole), key, privateKey };
}

export function pem(bytes: Buffer) {
  const lines = bytes.toString("base64").replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
}

/** An HTTPS server on loopback that presents `chain`, and notes every request that arrives. */
export async function serveTls(
  chain: Pick<Issued, "cert" | "key">[],
  body: unknown = {},
  clients?: Issued,
) {
  const requests: string[] = [];
  /** For each request, the name in its client certificate and its authorization. */
  const logins: (string | undefined)[][] = [];
  const identity = { cert: chain.map(({ cert }) => cert).join(""), key: chain[0]!.key };
  const asking = clients && { ca: clients.cert, requestCert: true, rejectUnauthorized: false };
  const server = createServer({ ...identity, ...asking }, (request, reply) => {
    const { subject } = (request.socket as TLSSocket).getPeerCertificate() ?? {};
    logins.push([subject?.CN as string, request.headers.authorization]);
    requests.push(`${request.method} ${request.url}`);
    reply.setHeader("content-type", "application/json").end(JSON.stringify(body));
  });
  server.on("connect", (request, socket) => {
    requests.push(`CONNECT ${request.url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `https://localhost:${(server.address() as AddressInfo).port}`,
    requests,
    logins,
    https: server,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
