// The command beside its first release, which is taken from git.
import { smallObjects } from "../support/objects.ts";
import { ROOT, run } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { inTurns, repeating } from "./rig.ts";
import { type Benchmarks, type Row, within } from "./rows.ts";

const COMMIT = "f2a1f85";

export const EARLIER: Benchmarks = {
  async earlier(rig) {
    using folder = tempFolder();
    const [archive, root] = [folder.join("source.tar"), folder.path];
    await run("git", ["archive", "-o", archive, COMMIT], { cwd: ROOT, check: true });
    await run("tar", ["-xf", archive], { cwd: root, check: true });
    const rows: Row[] = [];
    for (const [count, rounds] of [[4, 41], [1000, 21]]) {
      const [objects, summary] = [[smallObjects(count)], `${count} unchanged`];
      const times = await inTurns(
        rounds,
        await repeating(rig, "keelson", objects, summary),
        await repeating(rig, "keelson", objects, summary, { root }),
      );
      rows.push(within(`${count.toLocaleString("en")} objects, unchanged`, times, COMMIT, 1.05));
    }
    return rows;
  },
};
