import type { Flags } from "../../command.ts";
import { CLUSTER_FLAGS } from "../../flags.ts";

export const CONTAINER_FLAGS = {
  container: { short: "c", value: "NAME", help: "The container (default the pod's default)" },
  timeout: { value: "DURATION", help: "Bounds the whole run (default none)" },
  ...CLUSTER_FLAGS,
} as const satisfies Flags;
