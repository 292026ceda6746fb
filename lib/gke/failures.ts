import { ApiError, ConnectionError, hasStatus, messageOf } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { RetryRule } from "../core/retry.ts";
import { isTransient, NetworkError } from "../core/transient.ts";

/** Why `fetch` failed is in its innermost cause. A missing permission or a bad certificate lasts. */
export function fetchFailure(what: string, error: Error): ConnectionError {
  if (error.cause instanceof Error) return fetchFailure(what, error.cause);
  const isLasting = error.name === "NotCapable" || /certificate/.test(error.message);
  return new (isLasting ? ConnectionError : NetworkError)(`${what}: ${messageOf(error)}`);
}

/** A cluster runs one operation at a time. Other failed preconditions do not pass. */
export function isBusy(error: unknown): error is ApiError {
  return hasStatus(error, 400) && (
    error.causes.some(({ reason }) => reason === "CLUSTER_ALREADY_HAS_OPERATION") ||
    /incompatible operation|Please wait and try again/i.test(error.message)
  );
}

/** The deadline is what ends it. */
export const THROTTLED: RetryRule = {
  matches: (error) => hasStatus(error, 429),
  attempts: Infinity,
};

/** Gives a server about 15 s to come back. */
export const TRANSIENT: RetryRule = { matches: isTransient, attempts: 7 };

/** The JSON object in `text`, if that is what it holds. */
export function parseObject(text: string): Fields | undefined {
  try {
    const value = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function refusalOf(doing: string, { status, headers }: Response, text: string): ApiError {
  const { message, status: reason, details } = parseObject(text)?.error ?? {};
  const said = status < 400
    ? "the server redirected the request, which is never followed; check the endpoint"
    : String(message ?? "the server gave no reason").replace(/\.$/, "");
  const causes = Array.isArray(details) ? details.filter((detail) => detail?.reason) : [];
  const seconds = Number(headers.get("retry-after"));
  return new ApiError(`Cannot ${doing}: ${said} (${[status, reason].join(" ").trim()})`, {
    status,
    reason,
    causes: causes.map(({ reason }) => ({ reason })),
    retryAfterMs: seconds > 0 ? seconds * 1000 : undefined,
  });
}
