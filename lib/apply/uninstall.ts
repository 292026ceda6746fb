import type { Cluster } from "../cluster/cluster.ts";
import type { Report } from "../core/result.ts";
import { taskFor } from "../run/run.ts";
import { execute } from "./execute/execute.ts";
import { type ApplyOptions, startRun } from "./input/options.ts";
import { placeOfSet } from "./input/set_name.ts";
import { planUninstall, type UninstallPlanInput } from "./plan/plan_deletion.ts";
import { objectsIn } from "./plan/steps.ts";
import { ApplySet } from "./set/apply_set.ts";
import { findLeftovers } from "./set/leftovers.ts";
import { refuseIfElsewhere } from "./set/locate_set.ts";

export async function uninstall(
  cluster: Cluster,
  given: string,
  options: Pick<ApplyOptions, "allowDataLoss" | "dryRun" | "namespace"> & { wait?: boolean },
  { hooks = [], history = [] }: Pick<UninstallPlanInput, "hooks" | "history"> = {},
): Promise<Report> {
  using run = startRun(cluster, "delete", options);
  const place = placeOfSet(given, options.namespace ?? cluster.namespace);
  const set = new ApplySet(cluster, place, run.options);
  await set.read();
  if (!set.parent && history.length === 0) await refuseIfElsewhere(run, given);
  const members = await findLeftovers(run, set, set.members);
  const record = taskFor(set.scope);
  const isUninstalled = !set.parent || set.progress.pending === "install";
  const steps = planUninstall({ members, record, isUninstalled, hooks, history }, options);
  run.plan([...hooks, ...objectsIn(steps), record]);
  await execute({ run, input: [], hooks, set, dropped: set.members, leftovers: members }, steps);
  return run.finish();
}
