import { GOAL_FORMS } from "../lib/wait/options.ts";
import type { Flags } from "./command.ts";

export const GOAL_FLAGS = {
  for: { value: "GOAL", help: `ready (default), ${GOAL_FORMS}` },
  "stuck-timeout": { value: "DURATION", help: "Fail once an object has been stuck this long" },
  "no-logs": { help: "Do not quote a failing container's log" },
} as const satisfies Flags;
