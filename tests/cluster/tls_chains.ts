// Chains of certificates that kubectl refuses, and ones that it accepts.
import { authority, der, dns, extension, issue, LOCAL, names } from "./tls_support.ts";

export const AUTHORITY = { extensions: [authority()] };
export const ca = issue("kubernetes", AUTHORITY);
export const namesake = issue("kubernetes", AUTHORITY);
export const leaf = (by, more = {}) => issue("localhost", { by, extensions: [LOCAL], ...more });
export const below = (issuer) => [leaf(issuer), issuer];
export const middle = (by, ...extensions) => issue("middle", { by, extensions });
export const limited = (tag, ...all) =>
  extension("551d1e", der(0x30, der(tag, ...all.map((name) => der(0x30, name)))));
const underRoot = (options) => {
  const root = issue("root", { ...AUTHORITY, ...options });
  return [[leaf(root)], root];
};
const pinned = (certificate) => [[certificate], certificate];

// What the server presents, the authority that the client has, and the cause of the refusal.
export const REFUSED = {
  "version 1, from a namesake of the authority": [
    [issue("localhost", { by: namesake })],
    ca,
    /version 1/,
  ],
  "version 1 and expired": [
    [issue("localhost", { by: namesake, days: [-2, -1] })],
    ca,
    /version 1/,
  ],
  "version 1, from the authority": [[issue("localhost", { by: ca })], ca, /version 1/],
  "from a namesake of the authority": [[leaf(namesake), namesake], ca, /not signed/],
  "below a version 1 issuer from a namesake": [
    below(issue("middle", { by: namesake })),
    ca,
    /may not sign/,
  ],
  "below a version 1 client certificate": [
    below(issue("carol", { by: ca })),
    ca,
    /may not sign|not signed/,
  ],
  "below another server's certificate": [
    below(middle(ca, names(dns("other")))),
    ca,
    /may not sign|not signed/,
  ],
  "expired": [[leaf(ca, { days: [-2, -1] })], ca, /certificate expired at 2/],
  "not yet valid": [[leaf(ca, { days: [1, 2] })], ca, /not valid until 2/],
  "for another name": [
    [leaf(ca, { extensions: [names(dns("other"))] })],
    ca,
    /is for DNS:other, not localhost/,
  ],
  "with only a common name": [[leaf(ca, { extensions: [authority()] })], ca, /no subjectAltName/],
  "for clients": [
    [leaf(ca, { extensions: [LOCAL, extension("551d25", der(0x30, "06082b06010505070302"))] })],
    ca,
    /not for servers/,
  ],
  "signed with SHA-1": [[leaf(ca, { sha1: true })], ca, /not signed/],
  "below an expired root": [...underRoot({ days: [-2, -1] }), /issuer expired/],
  "that is the authority but has expired": [...pinned(leaf(ca, { days: [-2, -1] })), /expired/],
  "that is the authority but has another name": [
    ...pinned(leaf(ca, { extensions: [names(dns("other"))] })),
    /not localhost/,
  ],
  "that is a sibling of the trusted one": [[leaf(ca)], leaf(ca), /not signed/],
};

export const ACCEPTED = {
  "from the authority": [[leaf(ca)], ca],
  "below an intermediate": [below(middle(ca, authority("00"))), ca],
  "below a version 1 root": underRoot({ extensions: undefined }),
  ...Object.fromEntries(
    ["P-384", "P-521", "rsa", "ed25519"].map((
      type,
    ) => [`signed with ${type}`, underRoot({ type })]),
  ),
  "that is itself the authority": pinned(leaf(ca)),
  "that signed itself": pinned(leaf(undefined)),
  "that signed itself, with CA:TRUE": pinned(leaf(undefined, { extensions: [LOCAL, authority()] })),
  "with CA:TRUE": [[leaf(ca, { extensions: [LOCAL, authority()] })], ca],
};
