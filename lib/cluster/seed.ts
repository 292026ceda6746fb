let seeded: Promise<unknown> | undefined;

/**
 * The first TLS handshake waits for Deno to seed its random numbers, a sixth of a short run. Asking
 * for a key does that on another thread, while this one loads modules and reads files.
 */
export function seedRandomNumbers(): Promise<unknown> {
  return seeded ??= crypto.subtle
    .generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"])
    .catch(() => {});
}
