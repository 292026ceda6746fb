export interface Timer {
  cancel(): void;
  /** Lets the process exit although the timer is pending. */
  unref(): void;
}

/** The one source of time for deadlines, sleeps and retries. Tests replace its members. */
export const clock = {
  /** Monotonic milliseconds. */
  now: (): number => performance.now(),
  setTimer(ms: number, fire: () => void): Timer {
    const timer = setTimeout(fire, ms);
    return { cancel: () => clearTimeout(timer), unref: () => timer.unref() };
  },
  /** Multiplies the pauses between attempts. */
  backoffScale: 1,
};
