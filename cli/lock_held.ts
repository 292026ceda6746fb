/** Ends a command that was skipped because another run has its lock. It is not a failure. */
export class LockHeld extends Error {}
