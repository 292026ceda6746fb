// When a log is rotated twice while a reader is behind, the kubelet skips the files in between, and
// then sends the newest one once for each rotation. Nothing in the stream says so.
import { clock } from "../core/clock.ts";
import { Deadline } from "../core/deadline.ts";
import { splitLines } from "../core/lines.ts";
import type { ContainerLog } from "./container_log.ts";
import { stampOf, timeOf } from "./log_cursor.ts";

/** Rotations are at least 3 s apart, so a reader that is less behind than this misses no file. */
export const BEHIND_MS = 1000;
const STAMP_BYTES = 64;
const ASKING_MS = 30_000;

/** Watches the lines of one stream for the signs of that. */
export class RotationWatch {
  /** How long the stream has been waited for since its last line. */
  waitedMs = 0;
  #last = { stamp: "", time: NaN };
  /** Lines that came after a gap, each of which may be the first of a file. */
  readonly #starts = new Set<string>();
  #first = { stamp: "", time: NaN, askedAt: -Infinity };
  #reportedFor?: string;

  constructor(readonly log: ContainerLog, readonly onGap: () => void) {}

  /** Whether the kubelet is starting a file again. */
  async isReplay(line: string, time: number): Promise<boolean> {
    const [stamp, last, waitedMs] = [stampOf(line), this.#last, this.waitedMs];
    [this.#last, this.waitedMs] = [{ stamp, time }, 0];
    if (this.#starts.size > 0 && this.#starts.has(line)) return true;
    // A reader that keeps up waits about as long for a line as the container took to write it.
    const isLeap = time - last.time - waitedMs >= BEHIND_MS;
    if (!isLeap && stamp >= last.stamp) return false;
    if (clock.now() - this.#first.askedAt >= BEHIND_MS) await this.#askForFirstLine();
    if (!(isLeap ? this.#first.time > last.time : this.#first.stamp === stamp)) return false;
    this.#starts.add(line);
    if (this.#reportedFor !== this.#first.stamp) this.onGap();
    this.#reportedFor = this.#first.stamp;
    return !isLeap;
  }

  /** The API serves only the newest file, which may be empty. */
  async #askForFirstLine(): Promise<void> {
    const askedAt = clock.now();
    using asking = new Deadline(ASKING_MS, this.log.call.signal);
    const lines = splitLines(
      this.log.stream({ timestamps: true, limitBytes: STAMP_BYTES }, asking.signal),
    );
    // The pod may be gone by now, which must not cost the lines that are on their way.
    const line = await lines.next().then(({ value }) => value ?? "", () => "unknown");
    this.#first = { stamp: stampOf(line), time: line ? timeOf(line) : Infinity, askedAt };
  }
}
