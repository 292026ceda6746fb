import type { LogLine } from "../../../lib/containers/logs.ts";
import { printText } from "../../terminal.ts";

/** Names each line's source if asked to or, by default, if there are several. */
export function printLogs(lines: readonly LogLine[], prefix?: boolean): boolean {
  const [first] = lines;
  prefix ??= lines.some((line) => line.pod !== first?.pod || line.container !== first.container);
  return lines.every(({ pod, container, text }) =>
    printText(prefix ? `[pod/${pod}/${container}] ${text}` : text)
  );
}
