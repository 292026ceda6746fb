import { cpuUsage } from "node:process";
import { apply, revert } from "../../mod.ts";
import { configMap } from "../support/objects.ts";
import type { Rig } from "./rig.ts";
import { type Benchmarks, ms } from "./rows.ts";

async function cpuToRevert({ sandbox }: Rig, pruned: number): Promise<number> {
  const cluster = await sandbox.namespace();
  const options = { prune: "app", timeout: "30m" };
  const objects = Array.from({ length: pruned + 1 }, (_, i) => configMap(`c-${i}`));
  await apply(cluster, objects, options);
  const report = await apply(cluster, objects[0], options);
  const start = cpuUsage();
  const { results } = await revert(cluster, report, { timeout: "30m" });
  const { user, system } = cpuUsage(start);
  if (results.filter(({ action }) => action === "created").length !== pruned) {
    throw new Error("The revert did not bring every object back");
  }
  return (user + system) / 1000;
}

export const REVERT: Benchmarks = {
  async revert(rig) {
    await cpuToRevert(rig, 100);
    const [few, many] = [await cpuToRevert(rig, 1000), await cpuToRevert(rig, 10_000)];
    return {
      work: "Reverting a prune of 10,000 objects, CPU",
      keelson: ms(many),
      beside: `1,000 objects ${ms(few)}`,
      result: `${(many / few).toFixed(1)} times`,
      target: "at most 12 times",
      met: many <= 12 * few,
    };
  },
};
