import { clock } from "../core/clock.ts";
import { Deadline, sleep } from "../core/deadline.ts";
import { ApiError, CancelledError, hasStatus } from "../core/errors.ts";
import { splitLines } from "../core/lines.ts";
import { backoffMs, pauseAfter } from "../core/retry.ts";
import { isTransient } from "../core/transient.ts";
import { type ContainerLog, type ContainerRun, type LogQuery, REMOVED } from "./container_log.ts";
import { LogCursor, timeOf, withoutTimestamp } from "./log_cursor.ts";
import { BEHIND_MS, RotationWatch } from "./log_rotation.ts";

interface Pass {
  /** The run has exited, so a line with no ending is whole. */
  hasExited: boolean;
  /** Only lines older than this. */
  before?: number;
}

// A connection that a gateway has forgotten looks like a quiet container.
const LONGEST_SILENCE_MS = 120_000;
const SILENT = new CancelledError("Cancelled: the log has been silent");
const LONGEST_PAUSE_MS = 5000;

/** Follows one container through dropped connections and restarts. */
export class LogFollower {
  readonly #cursor = new LogCursor();
  readonly #startedAt = clock.now();
  #restarts: number;
  /** The run that the cursor is in. */
  #cursorRun?: number;
  /** How far the reader is thought to be behind the container. */
  #behindMs = 0;
  #tail?: number;
  /** Whether any request has been answered to its end, or has brought a line. */
  #hasConnected = false;
  /** The server gives no timestamps, so its log cannot be taken up again. */
  #isUnstamped = false;
  /** Lines may have been missed, until a request shows that it reaches back to the cursor. */
  #mayHaveGap = false;
  /** This run's last stream ended cleanly, so nothing suggests that a removed log held more. */
  #wasReadToEnd = false;
  /** A last line with no ending, which may have been cut short. */
  #unfinished?: string;
  #passesWithoutNews = 0;

  constructor(readonly log: ContainerLog, readonly query: LogQuery) {
    const { restarts, state } = log.foundRun;
    this.#restarts = restarts;
    // All that a pending container writes is new.
    this.#tail = state === "pending" ? undefined : query.tailLines;
  }

  async *lines(): AsyncGenerator<string> {
    let run: ContainerRun | undefined = await this.log.firstRun();
    while (run) {
      const error: unknown = yield* this.#readRun(run);
      // A stream also ends cleanly when a kubelet or a gateway restarts. So a log is whole only if
      // it was asked for after its run had exited.
      const isWhole: boolean = !error && run.state !== "running";
      if (this.#isUnstamped || run.state === "last" && (isWhole || hasNoLog(error))) break;
      const pauseMs = backoffMs(++this.#passesWithoutNews, LONGEST_PAUSE_MS);
      if (isTransient(error)) await pauseAfter(error, pauseMs, this.log.call);
      else if (!isWhole) await sleep(pauseMs, this.log.call.signal);
      run = await this.log.nextRun(isWhole ? run : undefined);
    }
    if (this.#unfinished) yield this.#asAsked(this.#unfinished);
    this.#warnOfGap();
  }

  /** Reads until the stream ends. It returns a failure that a later request may make up for. */
  async *#readRun({ restarts, state }: ContainerRun): AsyncGenerator<string, unknown> {
    const pass = { hasExited: state !== "running" };
    try {
      // The kubelet keeps the log of one earlier run.
      this.#mayHaveGap ||= restarts > this.#restarts + 1;
      this.#wasReadToEnd &&= restarts === this.#restarts;
      if (restarts > this.#restarts) yield* this.#readPrevious();
      this.#restarts = restarts;
      // The tail is read first, since a later request for it would start somewhere else.
      if (this.#tail !== undefined && !this.#cursor.hasMoved) {
        for await (const line of this.#read({ tailLines: this.#tail || 1 }, pass)) {
          if (this.#tail > 0) yield line;
        }
      }
      this.#tail = undefined;
      yield* this.#read({ follow: true, tailLines: this.#isUnstamped ? 0 : undefined }, pass);
    } catch (error) {
      const isRefusal = error instanceof ApiError && !this.#hasConnected;
      const mayPass = error === SILENT || hasNoLog(error) || isTransient(error);
      if (this.#isUnstamped || isRefusal || !mayPass) throw error;
      this.#mayHaveGap ||= !hasNoLog(error) && this.#cursor.hasMoved;
      return error;
    }
  }

  async *#readPrevious(before?: number): AsyncGenerator<string> {
    try {
      yield* this.#read({ previous: true }, { hasExited: true, before });
    } catch (error) {
      if (!hasStatus(error, 400)) throw error;
    }
  }

  /** The lines of one request that lie after the cursor. */
  async *#read(query: LogQuery, { hasExited, before = Infinity }: Pass): AsyncGenerator<string> {
    let isRepeat = this.#cursor.repeats();
    let [isJoined, isSpoilt] = [false, false];
    // A request in the same run reaches back to the cursor, unless the log has been rotated.
    const mustJoin = this.#cursorRun === this.#restarts;
    const wasBehind = this.#behindMs >= BEHIND_MS;
    const rotation = new RotationWatch(this.log, () => this.#warnOfGap(true));
    for await (const line of splitLines(this.#request(query, rotation))) {
      const time = timeOf(line);
      const isBare = Number.isNaN(time);
      this.#isUnstamped ||= isBare && line.endsWith("\n") && !this.#hasConnected;
      this.#hasConnected = true;
      if (this.#isUnstamped) {
        yield line;
        continue;
      }
      // The kubelet ends a stream with its own error, which has no timestamp and no line feed.
      if (isBare) {
        if (this.log.foundRun.state === "last" && !this.#cursor.hasMoved && REMOVED.test(line)) {
          return yield line;
        }
        isSpoilt = true;
        this.#mayHaveGap ||= !query.previous && !this.#wasReadToEnd &&
          (hasExited || this.#cursor.hasMoved);
        continue;
      }
      if (time >= before) return;
      if (query.follow && !hasExited && await rotation.isReplay(line, time)) {
        isRepeat = this.#cursor.repeats();
      }
      if (isRepeat(line, time)) {
        [isJoined, this.#mayHaveGap] = [true, false];
        continue;
      }
      if (!isJoined) {
        [isJoined, this.#wasReadToEnd] = [true, false];
        this.#mayHaveGap ||= mustJoin;
        // This may be a new run that the pod's status does not show yet.
        if (this.#cursor.hasMoved && !query.previous) yield* this.#readPrevious(time);
        this.#warnOfGap();
      }
      this.#unfinished = hasExited || line.endsWith("\n") ? undefined : line;
      if (this.#unfinished) continue;
      this.#cursor.advance(line, time);
      this.#cursorRun = this.#restarts;
      this.#passesWithoutNews = 0;
      yield this.#asAsked(line);
    }
    this.#hasConnected = true;
    this.#mayHaveGap ||= mustJoin && wasBehind && !isJoined && !isSpoilt && before === Infinity;
    this.#wasReadToEnd ||= Boolean(query.follow) && !isSpoilt;
  }

  async *#request(own: LogQuery, rotation: RotationWatch): AsyncGenerator<string> {
    const { sinceTime, sinceSeconds: age } = this.query;
    const elapsed = Math.floor((clock.now() - this.#startedAt) / 1000);
    const since = this.#cursor.hasMoved
      ? { sinceTime: this.#cursor.sinceTime }
      : { sinceTime, sinceSeconds: age && age + elapsed };
    using request = new Deadline(Infinity, this.log.call.signal);
    const pieces = this.log.stream({ ...since, ...own, timestamps: true }, request.signal);
    request.abortAfter(LONGEST_SILENCE_MS, () => SILENT);
    let askedAt = clock.now();
    for await (const piece of pieces) {
      const cameAt = clock.now();
      const waitedMs = cameAt - askedAt;
      rotation.waitedMs += waitedMs;
      // A slow reader is no silence.
      request.abortAfter(Infinity, () => SILENT);
      yield piece;
      askedAt = clock.now();
      this.#behindMs = Math.max(0, this.#behindMs - waitedMs) + askedAt - cameAt;
      if (!this.#isUnstamped) request.abortAfter(LONGEST_SILENCE_MS, () => SILENT);
    }
    this.#behindMs -= clock.now() - askedAt;
  }

  #asAsked(line: string): string {
    return this.query.timestamps ? line : withoutTimestamp(line);
  }

  #warnOfGap(mayHaveGap = this.#mayHaveGap): void {
    if (!mayHaveGap) return;
    this.#mayHaveGap = false;
    const message = `Lines of ${this.log.name} may be missing: ` +
      "its log was rotated or removed before they could be read";
    this.log.call.onEvent?.({ type: "warning", message });
  }
}

/** The container has not started again yet, or it or its pod has been removed. */
function hasNoLog(error: unknown): boolean {
  return hasStatus(error, 400, 404);
}
