/**
 * Gives a script what the `keelson` command has: progress on stderr, a clean stop on a signal, an
 * error that is printed once, and an exit code that says what happened.
 *
 * @example Deploy a folder of manifests
 * ```ts ignore
 * import { apply, loadManifests } from "@keelson/keelson";
 * import { script } from "@keelson/keelson/script";
 *
 * await script(async (cluster) => {
 *   await apply(cluster, await loadManifests("deploy/"), { atomic: true });
 * }, { namespace: "shop" });
 * ```
 *
 * @module
 */

import process from "node:process";
import type { Cluster } from "../lib/cluster/cluster.ts";
import { connect, type ConnectOptions } from "../lib/cluster/connect.ts";
import { check } from "../lib/core/check.ts";
import { abortError, Deadline, sleep } from "../lib/core/deadline.ts";
import { escapeLine } from "../lib/core/escape.ts";
import { isFields } from "../lib/core/json.ts";
import { formatRef } from "../lib/core/ref.ts";
import { type KeelsonEvent, ReportError } from "../lib/core/result.ts";
import { FLAG, FUNCTION } from "../lib/core/rules.ts";
import { checkRuntime } from "../lib/core/runtime.ts";
import { isCleaningUp } from "../lib/core/signals.ts";
import { progressListener } from "../lib/report/progress_listener.ts";
import { resultLine } from "../lib/report/report_text.ts";
import { EXIT } from "./command.ts";
import { exitCodeOf, failureLines } from "./failure.ts";

/** Options of {@link script}: those of `connect`, with `handleSignals` on by default. */
export interface ScriptOptions extends ConnectOptions {
  /**
   * Print only warnings and failures, so that cron sends no mail after a run that went well.
   * @default false
   */
  quiet?: boolean;
}

// Enough to explain a wait and release a lock, and less than the 30 s that a pod gets after SIGTERM.
const GRACE_MS = 20_000;
const POLL_MS = 100;

/**
 * Connects and runs `work`. If that throws, the error is printed and the process ends with the
 * command's exit code: 2 for bad input, 4 for a timeout and 3 for anything else. If it returns the
 * result of a `withLock` that was skipped, the process ends with 5.
 *
 * @example Restart a Deployment, within ten minutes
 * ```ts ignore
 * import { restart } from "@keelson/keelson";
 * import { script } from "@keelson/keelson/script";
 *
 * await script((cluster) => restart(cluster, "deploy/web", { wait: true }), { timeout: "10m" });
 * ```
 *
 * @param work The script. After a signal or the timeout it has 20 s to end, besides any revert.
 * @param options Which cluster, the deadline, and how much to print.
 * @returns What `work` returned.
 */
export async function script<T>(
  work: (cluster: Cluster) => T | Promise<T>,
  options: ScriptOptions = {},
): Promise<T> {
  try {
    checkRuntime();
    const { quiet = false, onEvent, ...connection } = options;
    check("work", work ?? null, FUNCTION);
    check("quiet", quiet, FLAG);
    const showProgress = progressPrinter(quiet);
    using cluster = await connect({
      handleSignals: true,
      ...connection,
      onEvent(event: KeelsonEvent): void {
        showProgress(event);
        onEvent?.(event);
      },
    });
    const value = await supervise(cluster, work);
    if (!isFields(value) || value.acquired !== false) return value;
    if (!quiet) printLine(`Skipped: the lock is held by ${JSON.stringify(value.holder)}`);
    return await exit(EXIT.locked);
  } catch (error) {
    if (error instanceof ReportError) printWhatChanged(error);
    failureLines(error).forEach(printLine);
    return await exit(exitCodeOf(error));
  }
}

/** Settles as `work` does, unless it ignores being stopped or one of its callbacks throws. */
async function supervise<T>(
  cluster: Cluster,
  work: (cluster: Cluster) => T | Promise<T>,
): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  using watching = new Deadline(Infinity);
  const giveUp = async (): Promise<void> => {
    do await sleep(GRACE_MS, watching.signal); while (isCleaningUp());
    throw abortError(cluster.signal);
  };
  cluster.signal.addEventListener("abort", () => giveUp().catch(reject), {
    signal: watching.signal,
  });
  process.on("uncaughtException", reject);
  try {
    new Promise<T>((resolve) => resolve(work(cluster))).then(resolve, reject);
    return await promise;
  } finally {
    process.off("uncaughtException", reject);
  }
}

/** A call that ran beside the one that failed, as under `Promise.all`, may still be reverting. */
async function exit(code: number): Promise<never> {
  while (isCleaningUp()) await sleep(POLL_MS);
  return process.exit(code);
}

/** Plain lines even on a terminal, where a redrawn display would erase the script's own output. */
function progressPrinter(quiet: boolean): (event: KeelsonEvent) => void {
  const log = progressListener(printLine);
  return (event) => {
    if (!quiet || event.type === "warning") log(event);
    // A failed result is the second event about its object, or is part of the error.
    if (event.type !== "result" || event.result.error) return;
    for (const warning of event.result.warnings) {
      log({ type: "warning", message: `${formatRef(event.result.ref)}: ${warning}` });
    }
  };
}

function printWhatChanged({ report, reverted }: ReportError): void {
  for (const [prefix, done] of [["", report], ["Revert: ", reverted]] as const) {
    for (const result of done?.results ?? []) {
      if (result.changed) printLine(prefix + resultLine(result));
    }
  }
}

function printLine(line: string): void {
  console.error("%s", escapeLine(line));
}
