import { UnfinishedError } from "../core/errors.ts";

/** A lock lapsed or was taken away while its work ran, so another run may have overlapped. */
export class LockLostError extends UnfinishedError {
  /** The name of the class. */
  override name = "LockLostError";
}
