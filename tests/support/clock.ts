import { setImmediate } from "node:timers/promises";
import { clock, type Timer } from "../../lib/core/clock.ts";

/** Makes the pauses between attempts 50 times shorter. Events still give their usual length. */
export function shortBackoffs(): Disposable {
  const { backoffScale } = clock;
  clock.backoffScale = 1 / 50;
  return { [Symbol.dispose]: () => void (clock.backoffScale = backoffScale) };
}

export interface FakeClock extends Disposable {
  /** How far the time has been moved. */
  readonly elapsedMs: number;
  /** How many timers have been set, which shows that the code under test has got somewhere. */
  timersSet: number;
  /** Moves the time, firing each timer in its turn and letting the code behind it run. */
  advance(ms: number): Promise<void>;
  /** Moves the time and fires nothing, as for a process that is blocked or paused. */
  jump(ms: number): void;
  /** Moves from timer to timer until `work` settles. It does not wait for a real server. */
  run<T>(work: Promise<T>): Promise<T>;
}

interface Pending {
  at: number;
  fire(): void;
  timer: Timer;
}

/** Stops the time for deadlines, sleeps and retries that start from now on. */
export function fakeClock(): FakeClock {
  const real = { now: clock.now, setTimer: clock.setTimer };
  const start = Math.ceil(real.now());
  const pending = new Set<Pending>();
  let now = start;
  clock.now = () => now;
  clock.setTimer = (ms, fire) => {
    const timer = { cancel: () => void pending.delete(entry), unref() {} };
    const entry: Pending = { at: now + ms, fire, timer };
    pending.add(entry);
    fake.timersSet++;
    return { cancel: () => entry.timer.cancel(), unref: () => entry.timer.unref() };
  };
  const fireNext = (until: number): boolean => {
    const [next] = [...pending].filter(({ at }) => at <= until).sort((a, b) => a.at - b.at);
    if (!next) return false;
    pending.delete(next);
    now = Math.max(now, next.at);
    next.fire();
    return true;
  };
  const fake: FakeClock = {
    timersSet: 0,
    get elapsedMs() {
      return now - start;
    },
    jump: (ms) => void (now += ms),
    async advance(ms) {
      const until = now + ms;
      do await setImmediate(); while (fireNext(until));
      now = Math.max(now, until);
    },
    async run(work) {
      let settled = false;
      work.finally(() => settled = true).catch(() => {});
      for (await setImmediate(); !settled; await setImmediate()) fireNext(Infinity);
      return await work;
    },
    [Symbol.dispose]() {
      Object.assign(clock, real);
      // What outlives the test, such as a sandbox's kubelet, carries on in real time.
      for (const entry of pending) {
        entry.timer = real.setTimer(Math.max(entry.at - now, 0), entry.fire);
      }
    },
  };
  return fake;
}
