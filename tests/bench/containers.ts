// exec and cp beside kubectl's, on a real kubelet.
import assert from "node:assert/strict";
import { join } from "node:path";
import { apply } from "../../mod.ts";
import { bareEnv, ROOT, run, scriptArgs } from "../support/process.ts";
import { busyboxPod, NO_REAL_NODE, node } from "../support/real_node.ts";
import { type TempFolder, tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";
import { type Benchmarks, type Row, within } from "./rows.ts";

const MOST_MIB = 200;

/**
 * The ways to move the file `in` to the pod, and from there to `out`. `"$@"` is the tool. With
 * `&& true` the shell holds stdout open, without which containerd would end the input early.
 */
const TRANSFERS = {
  "`exec -i`": `"$@" exec -i box -- sh -c 'cat > /tmp/file && true' < in`,
  "`exec` to a file": '"$@" exec box -- cat /tmp/file > out',
  "`cp` to a pod": '"$@" cp in box:/tmp/file',
  "`cp` from a pod": '"$@" cp box:/tmp/file out',
};

async function measure(folder: TempFolder): Promise<Row[]> {
  const cluster = await node.namespace();
  await apply(cluster, busyboxPod("box"), { wait: true });
  const flags = ["-n", cluster.namespace, "--kubeconfig", node.kubeconfig];
  const deno = (script: string) => [Deno.execPath(), ...scriptArgs(join(ROOT, script)), ...flags];
  const keelson = deno("cli/main.ts");
  const kubectl = [join(node.running.binaries, "kubectl"), ...flags];
  // One home for all runs, so that kubectl keeps its discovery cache.
  const options = { cwd: folder.path, env: bareEnv(folder.path), check: true };
  const shell = (line: string, tool: string[] = []) =>
    run("bash", ["-ec", line, "-", ...tool], options);
  const beside = async (work: string, rounds: number, line: string) => {
    const trials = [keelson, kubectl].map((tool) => async () => {
      const started = performance.now();
      await shell(line, tool);
      return performance.now() - started;
    });
    return within(work, await inTurns(rounds, ...trials), "kubectl", 1.25);
  };

  const rows = [await beside("`exec` of `true`", 11, '"$@" exec box -- true')];
  await shell("head -c 200000000 /dev/urandom > in");
  for (const [name, line] of Object.entries(TRANSFERS)) {
    rows.push(await beside(`${name}, 200 MB`, 5, line));
  }

  await shell("head -c 1000000000 /dev/urandom > in");
  const hash = (await shell("sha256sum < in")).stdout;
  for (const [name, line] of Object.entries(TRANSFERS)) {
    const isDownload = line.endsWith("out");
    await (isDownload ? shell("rm out") : shell('"$@" exec box -- rm /tmp/file', kubectl));
    const mib = Number((await shell(line, deno("tests/bench/peak_memory.ts"))).stderr) / 1024;
    const check = isDownload ? "sha256sum < out" : `"$@" exec box -- sh -c 'sha256sum < /tmp/file'`;
    assert.equal((await shell(check, kubectl)).stdout, hash);
    rows.push({
      work: `Peak memory of ${name}, 1 GB`,
      keelson: `${Math.round(mib)} MiB`,
      beside: "",
      result: "The hashes match",
      target: `Under ${MOST_MIB} MiB`,
      met: mib < MOST_MIB,
    });
  }
  return rows;
}

export const CONTAINER_BENCHMARKS: Benchmarks = {
  async containers() {
    if (NO_REAL_NODE) {
      console.error(`Leaving out exec and cp: ${NO_REAL_NODE}`);
      return [];
    }
    using folder = tempFolder();
    try {
      await node.start();
      return await measure(folder);
    } finally {
      await node.stop();
    }
  },
};
