import { sleep } from "../../lib/core/deadline.ts";

/** Repeats `attempt` until it stops throwing, and throws its last error if it never does. */
export async function eventually<T>(attempt: () => T | Promise<T>, withinMs = 60_000): Promise<T> {
  const end = performance.now() + withinMs;
  while (true) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > end) throw error;
      await sleep(50);
    }
  }
}
