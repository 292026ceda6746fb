import { ApiError, ConnectionError, hasStatus } from "./errors.ts";

/** The connection could not be made, or broke. Unlike a bad certificate, that may pass. */
export class NetworkError extends ConnectionError {
  /** `sent` is false when nothing was written, so that the server cannot have acted. */
  constructor(message: string, public sent = true) {
    super(message);
  }
}

/** Whether the same request might succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof NetworkError || hasStatus(error, 429, 500, 502, 503, 504);
}

/** Whether the server may have carried out the request although we heard no success. */
export function isOutcomeUnknown(error: unknown): boolean {
  if (error instanceof NetworkError) return error.sent;
  if (hasStatus(error, 503)) return error.retryAfterMs === undefined;
  return hasStatus(error, 500, 502, 504);
}

/** Whether this try or an earlier one may have been carried out. Only a read can then tell. */
export function mayHaveActed(error: unknown): boolean {
  return isOutcomeUnknown(error) || (error instanceof ApiError && error.repeated);
}
