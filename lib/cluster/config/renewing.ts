import { Deadline, untilAborted } from "../../core/deadline.ts";
import { jsonEqual } from "../../core/json.ts";
import type { Credentials, CredentialSource } from "../endpoint.ts";

/** Credentials that are good for a while. */
export interface Grant extends Credentials {
  /** When to get others, on the clock of `Date.now`. */
  renewAt: number;
}

/**
 * Gets a grant. `refused` says that the server answered the last one with 401, and `wanted` fires
 * once no call waits for it any longer.
 */
export type Issuer = (refused: boolean, wanted: AbortSignal) => Promise<Grant>;

/** Long enough for a request to arrive while its credential is still valid. */
export const EXPIRY_MARGIN_MS = 10_000;

/** Adds what `issue` grants to `fixed`, asking when first needed and never twice at a time. */
export function renewing(fixed: Credentials, issue: Issuer): CredentialSource {
  let held: Credentials | undefined;
  let heldUntil = 0;
  let wasRefused = false;
  let pending: Promise<Credentials> | undefined;
  let wanted = new Deadline(Infinity);
  let waiting = 0;

  async function replace(): Promise<Credentials> {
    const { renewAt, ...granted } = await issue(wasRefused, wanted.signal);
    const next = { ...fixed, ...granted, headers: { ...fixed.headers, ...granted.headers } };
    // After a refusal the object is always new, so that late 401s for the old one are ignored.
    if (!held || wasRefused || !jsonEqual(held, next)) held = next;
    heldUntil = renewAt;
    wasRefused = false;
    return held;
  }

  return {
    async current(signal?: AbortSignal): Promise<Credentials> {
      // An abandoned run may yet spend a refresh token, so the next one starts after it.
      while (pending && wanted.signal.aborted) await untilAborted(pending.catch(() => {}), signal);
      if (held && !wasRefused && Date.now() < heldUntil) return held;
      if (!pending) wanted = new Deadline(Infinity);
      pending ??= replace().finally(() => pending = undefined);
      waiting++;
      try {
        return await untilAborted(pending, signal);
      } finally {
        if (--waiting === 0) wanted[Symbol.dispose]();
      }
    },
    renew(refused: Credentials): boolean {
      if (refused === held) wasRefused = true;
      return true;
    },
  };
}

/** Checks the token here, since the HTTP client's complaint about a header could quote it. */
export function bearer(token: string, fail: (fault: string) => Error): Credentials["headers"] {
  const trimmed = token.trim();
  if (/^[ -~]+$/.test(trimmed)) return { authorization: `Bearer ${trimmed}` };
  throw fail(trimmed ? "holds a line break or a character outside ASCII" : "is empty");
}
