// When the kubelet drops a connection that carries input, the API server reports a success of its
// own. And containerd ends the input of a command that closes its stdout, as `cat > FILE` does.
// A shell around the command mends both: it holds the outputs open, and ends each with a mark.
import { Buffer } from "node:buffer";

/** No UTF-8 text has this byte, so text is never held back as the start of a mark. */
const FIRST_BYTE = 0xff;
const CODE_DIGITS = 3;
const NOTHING: Buffer = Buffer.alloc(0);

export interface MarkedCommand {
  command: string[];
  /** Comes when the command exits. */
  stderr: ExitMark;
  /** Comes once the input has ended too, and proves that the connection lasted. */
  stdout: ExitMark;
}

export function markCommand(shell: string, command: readonly string[]): MarkedCommand {
  const id = crypto.randomUUID();
  const mark = `printf '\\${FIRST_BYTE.toString(8)}${id}%0${CODE_DIGITS}d' $code`;
  // containerd may never report the exit of a command that left its input unread.
  const script = `(exec "$@"); code=$?; ${mark} >&2; cat >/dev/null 2>&1; ${mark}; exit $code`;
  return {
    command: [shell, "-c", script, "sh", ...command],
    stderr: new ExitMark(id),
    stdout: new ExitMark(id),
  };
}

/** Takes the mark out of one output. */
export class ExitMark {
  /** The command's exit code, once the mark has come. */
  code?: number;
  readonly #mark: Buffer;
  #held = NOTHING;

  constructor(id: string) {
    this.#mark = Buffer.concat([Uint8Array.of(FIRST_BYTE), Buffer.from(id)]);
  }

  /** Until the mark `isDue` nothing is held back, since the input may be waiting for a reply. */
  strip(data: Buffer, isDue = true): Buffer {
    if (this.code !== undefined) return data;
    const bytes = this.#held.length > 0 ? Buffer.concat([this.#held, data]) : data;
    const start = bytes.indexOf(this.#mark);
    const end = start + this.#mark.length + CODE_DIGITS;
    if (start >= 0 && end <= bytes.length) {
      this.code = Number(bytes.subarray(end - CODE_DIGITS, end).toString());
      this.#held = NOTHING;
      return Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]);
    }
    const last = bytes.subarray(bytes.lastIndexOf(FIRST_BYTE));
    const mayBeMark = start >= 0 || isDue && last.equals(this.#mark.subarray(0, last.length));
    this.#held = mayBeMark ? last : NOTHING;
    return bytes.subarray(0, bytes.length - this.#held.length);
  }
}
