import type { NodePool } from "../../../lib/gke/types.ts";
import type { Flags } from "../../command.ts";
import { printData } from "../../print_data.ts";
import { columns, print } from "../../terminal.ts";
import { GKE_FLAGS } from "./session.ts";

export const POOL_READ_FLAGS = {
  output: { short: "o", choices: ["json", "yaml", "name"], help: "Print in this form" },
  timeout: { value: "DURATION", help: "Bounds the whole run (default 2m)" },
  ...GKE_FLAGS,
} as const satisfies Flags;

/** A table, or data that `nodepool apply` takes back. */
export function printPools(pools: NodePool | NodePool[], output?: "json" | "yaml" | "name"): void {
  const all: NodePool[] = Array.isArray(pools) ? pools : [pools];
  const heading = ["NAME", "STATUS", "MACHINE", "VERSION", "AUTOSCALING", "ZONES"];
  if (output === "name") print(all.map(({ name }) => name));
  else if (output) printData(pools, output);
  else print(columns([heading, ...all.map(row)]));
}

function row(
  { name, status = "", config, version = "", autoscaling, locations }: NodePool,
): string[] {
  const { enabled, minNodeCount = 0, maxNodeCount = 0, totalMinNodeCount = 0, totalMaxNodeCount } =
    autoscaling ?? {};
  const limits = totalMaxNodeCount
    ? `${totalMinNodeCount}-${totalMaxNodeCount} in total`
    : `${minNodeCount}-${maxNodeCount} per zone`;
  const zones = locations?.join(",") ?? "";
  return [name, status, config?.machineType ?? "", version, enabled ? limits : "off", zones];
}
