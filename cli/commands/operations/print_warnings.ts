import type { KeelsonEvent } from "../../../lib/core/result.ts";
import { printWarning } from "../../terminal.ts";

/** The `onEvent` of a command that shows no progress. */
export function printWarnings(event: KeelsonEvent): void {
  if (event.type === "warning") printWarning(event.message);
}
