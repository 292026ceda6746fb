import { generateKeyPairSync } from "node:crypto";

/** The PEM of a fresh key for signing service account tokens. */
export function generateSigningKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  // The API server derives the public key from a SEC 1 file, but not from a PKCS #8 one.
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

/** The text of a kubeconfig that trusts `ca` and presents `token`. */
export function formatKubeconfig(server: string, ca: string, token: string): string {
  const name = "keelson-sandbox";
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": btoa(ca) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
