const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) /;
// A runtime stamps stdout and stderr apart, so a line can be a little older than the one before it.
const DISORDER_MS = 1000;

export function stampOf(line: string): string {
  return TIMESTAMP.exec(line)?.[0].trimEnd() ?? "";
}

/** When the kubelet says that a line was written, or `NaN` for a line with no timestamp. */
export function timeOf(line: string): number {
  return Date.parse(stampOf(line));
}

export function withoutTimestamp(line: string): string {
  return line.replace(TIMESTAMP, "");
}

export function toSinceTime(time: number | Date): string {
  return new Date(time).toISOString().replace(/\.\d+/, "");
}

/**
 * How far a container's log has been read. The API can only start at a whole second, so a new
 * request repeats some lines, and this tells which.
 */
export class LogCursor {
  #newest = -Infinity;
  #last = { line: "", time: NaN };
  /** Some runtimes give many lines one timestamp, so equal lines have to be counted. */
  readonly #countsAtLastTime = new Map<string, number>();

  get hasMoved(): boolean {
    return this.#newest > -Infinity;
  }

  /** Where a new request must start, once the cursor has moved. */
  get sinceTime(): string {
    return toSinceTime(this.#last.time - DISORDER_MS);
  }

  advance(line: string, time: number): void {
    if (time !== this.#last.time) this.#countsAtLastTime.clear();
    this.#countsAtLastTime.set(line, (this.#countsAtLastTime.get(line) ?? 0) + 1);
    this.#last = { line, time };
    this.#newest = Math.max(this.#newest, time);
  }

  /** A test to put to the lines of one new request in turn: whether each lies before the cursor. */
  repeats(): (line: string, time: number) => boolean {
    const [newest, last] = [this.#newest, this.#last.line];
    let copiesToPass = this.#countsAtLastTime.get(last) ?? 0;
    return (line, time) => {
      if (time > newest) copiesToPass = 0;
      if (copiesToPass === 0) return false;
      if (line === last) copiesToPass--;
      return true;
    };
  }
}
