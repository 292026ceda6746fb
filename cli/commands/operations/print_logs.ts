import { Buffer } from "node:buffer";
import type { LogLine } from "../../../lib/containers/logs.ts";
import { printBytes, printText } from "../../terminal.ts";

/** Names each line's source if asked to or, by default, if there are several. */
export function printLogs(lines: readonly LogLine[], prefix?: boolean): boolean {
  prefix ??= lines.some((line) => sourceOf(line) !== sourceOf(lines[0]!));
  return lines.every((line) => {
    const start = prefix ? `[${sourceOf(line)}] ` : "";
    if (!line.bytes) return printText(start + line.text);
    return printBytes(Buffer.concat([Buffer.from(start), line.bytes]));
  });
}

function sourceOf({ namespace, pod, container }: LogLine): string {
  return `${namespace ? `${namespace}/` : ""}pod/${pod}/${container}`;
}
