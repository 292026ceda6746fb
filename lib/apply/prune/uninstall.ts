import type { Cluster } from "../../cluster/cluster.ts";
import { groupKindOf } from "../../core/ref.ts";
import type { Report } from "../../core/result.ts";
import { type Outcome, Run, taskFor } from "../../run/run.ts";
import { deleteOperatorsLast } from "../operators_last.ts";
import type { ApplyOptions } from "../options.ts";
import { isProject } from "../projects.ts";
import { inStages } from "../stages.ts";
import { ApplySet, memberKey, type SetMember } from "./apply_set.ts";
import { memberDeleter } from "./delete_members.ts";
import { findLeftovers, type Leftover } from "./leftovers.ts";
import { refuseIfElsewhere } from "./locate_set.ts";
import { placeOfSet } from "./set_name.ts";

export async function uninstall(
  cluster: Cluster,
  given: string,
  options: Pick<ApplyOptions, "allowDataLoss" | "dryRun" | "namespace"> & { wait?: boolean },
): Promise<Report> {
  using run = new Run(cluster, "delete", options);
  const place = placeOfSet(given, options.namespace ?? cluster.namespace);
  const set = new ApplySet(cluster, place, run.options);
  await set.read();
  if (!set.parent) await refuseIfElsewhere(run, given);
  const { members } = set;
  const leftovers = await findLeftovers(run, set.id, members);
  const record = taskFor(set.scope);
  // The namespace of the record takes it along, so that goes only if all else has.
  const isHome = ({ ref }: Leftover): boolean =>
    ref.name === place.namespace && (groupKindOf(ref) === "Namespace" || isProject(ref));
  const home = leftovers.filter(isHome);
  const stages = inStages(leftovers.filter((task) => !isHome(task))).reverse();
  run.plan([...stages.flat(), ...home, record]);

  const staying: SetMember[] = [];
  let step = memberDeleter(run, leftovers, { id: set.id, staying, prefix: "Not deleted" });
  for (const group of [stages, [home]]) {
    for (const stage of group) if (!run.failed) await deleteOperatorsLast(run, stage, step);
    if (options.wait && !run.failed) await run.wait(group.flat(), "deleted");
    if (staying.length > 0) {
      step = memberDeleter(run, home, {
        id: set.id,
        staying,
        kept: [record],
        prefix: "Not deleted",
      });
    }
  }
  const settleRecord = async (): Promise<Outcome> => {
    const { parent } = set;
    if (!parent) return { warnings: [`There is no set ${place.namespace}/${place.name}`] };
    if (staying.length === 0) return await set.delete();
    const kept = new Set(staying.map(memberKey));
    await set.update([], members.filter((member) => !kept.has(memberKey(member))));
    return { skipped: "Not deleted. It lists the members that were spared", object: set.parent };
  };
  if (!run.failed) await run.handle([record], settleRecord);
  return run.finish();
}
