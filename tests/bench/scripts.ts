// The work of `few` and `unchanged`, from a script that imports mod.ts.
import { smallObjects } from "../support/objects.ts";
import { bothRepeating, type Rig } from "./rig.ts";
import { type Benchmarks, faster, type Row } from "./rows.ts";

async function unchanged(rig: Rig, count: number, rounds: number, target: number): Promise<Row> {
  const [objects, summary] = [smallObjects(count), `${count} unchanged`];
  const times = await bothRepeating(rig, rounds, [objects], summary, "tests/bench/apply_script.ts");
  return faster(`${count.toLocaleString("en")} objects, unchanged, from a script`, times, target);
}

export const SCRIPTS: Benchmarks = {
  "script-few": (rig) => unchanged(rig, 4, 21, 1.15),
  "script-unchanged": (rig) => unchanged(rig, 1000, 7, 9),
};
