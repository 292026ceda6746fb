export { LockLostError } from "./errors.ts";
export { type HeldLock, type LockResult, withLock, type WithLockOptions } from "./with_lock.ts";
