import { Buffer } from "node:buffer";
import { ApiError, hasStatus } from "../core/errors.ts";
import { explained } from "../core/status.ts";
import type { ContainerLog, LogQuery } from "./container_log.ts";
import { containerStatus } from "./container_run.ts";

/** The kubelet says this with a 200, and with no line feed. */
export const REMOVED = /^unable to retrieve container logs for \S+$/;

/** The lines of a log or, if its run has ended and the log is gone, the termination message. */
export async function* orLastWords(
  lines: AsyncIterable<string>,
  { name, source: { pod, container }, call }: ContainerLog,
  { previous, tailLines = Infinity, timestamps }: LogQuery,
): AsyncGenerator<string> {
  const { state, lastState } = containerStatus(pod, container) ?? {};
  const exit = previous ? lastState?.terminated : state?.terminated;
  let isEmpty = true;
  let isGone = false;
  try {
    for await (const line of lines) {
      if (REMOVED.test(line)) isGone = true;
      else yield line;
      isEmpty = false;
    }
  } catch (error) {
    isGone = isEmpty && exit && error instanceof ApiError && !hasStatus(error, 401, 403);
    if (!isGone) throw error;
  }
  if (!isGone) return;
  const ending = exit
    ? `; it exited with code ${exit.exitCode} at ${exit.finishedAt} (${exit.reason})`
    : "";
  const gone = `The log of ${name} is gone${ending}`;
  const message = pod.status?.reason ? explained(gone, pod.status) : gone;
  call.onEvent?.({ type: "warning", message });
  const words = Buffer.from(exit?.message ?? "").toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
  for (const line of words.slice(Math.max(0, words.length - tailLines))) {
    yield timestamps ? `${exit.finishedAt} ${line}` : line;
  }
}
