// exec, cp and logs beside kubectl's, on a real kubelet.
import assert from "node:assert/strict";
import { join } from "node:path";
import { apply } from "../../mod.ts";
import { bareEnv, ROOT, run, scriptArgs } from "../support/process.ts";
import { busyboxPod, NO_REAL_NODE, node } from "../support/real_node.ts";
import { type TempFolder, tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";
import { type Benchmarks, type Row, within } from "./rows.ts";

const MOST_MIB = 200;
const MOST_FOLLOWER_MIB = 150;

/**
 * The ways to move the file `in` to the pod, and from there to `out`. `"$@"` is the tool. With
 * `&& true` the shell holds stdout open, without which containerd would end kubectl's input early.
 */
const TRANSFERS = {
  "`exec -i`": `"$@" exec -i box -- sh -c 'cat > /tmp/file && true' < in`,
  "`exec` to a file": '"$@" exec box -- cat /tmp/file > out',
  "`cp` to a pod": '"$@" cp in box:/tmp/file',
  "`cp` from a pod": '"$@" cp box:/tmp/file out',
};

async function prepare(folder: TempFolder) {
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
  const beside = async (
    work: string,
    rounds: number,
    line: string,
    target?: number,
    reset = ":",
  ) => {
    const trials = [keelson, kubectl].map((tool) => async () => {
      await shell(reset, kubectl);
      const started = performance.now();
      await shell(line, tool);
      return performance.now() - started;
    });
    return within(work, await inTurns(rounds, ...trials), "kubectl", target);
  };
  return { cluster, shell, beside, kubectl, measured: deno("tests/bench/peak_memory.ts") };
}

type Bench = Awaited<ReturnType<typeof prepare>>;

async function smallFiles({ shell, beside }: Bench): Promise<Row[]> {
  await shell(`for d in $(seq 50); do
    mkdir -p files/$d; head -c 100000 /dev/urandom | split -b 1000 - files/$d/; done`);
  const [up, clear] = ['"$@" cp files box:/tmp', '"$@" exec box -- rm -rf /tmp/files'];
  const rows = [
    await beside("`cp` of 5,000 files to a pod", 5, up, 2, clear),
    await beside("`cp` of 5,000 files over their old versions", 5, up, 2),
    await beside(
      "`cp` of 5,000 files from a pod",
      5,
      '"$@" cp box:/tmp/files back',
      2,
      "rm -rf back",
    ),
  ];
  await shell("diff -r files back");
  return rows;
}

/** The pipe's reader takes the first line, and then nothing until the pod has written 500 MB. */
async function pausedFollower({ cluster, shell, kubectl, measured }: Bench): Promise<Row[]> {
  const script = `echo begin; until [ -e /tmp/go ]; do sleep 0.1; done
    yes $(printf %0999d 0) | head -n 500000; touch /tmp/done; sleep 5`;
  await apply(cluster, busyboxPod("writer", script, { restartPolicy: "Never" }), { wait: false });
  const write = "touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.1; done";
  const reader = `read -r; ${kubectl.join(" ")} exec writer -- sh -c '${write}'
    awk '/VmHWM/ { print $2 }' /proc/$(cat pid)/status; wc -l`;
  const follower = '"$@" logs -f writer & echo $! > pid; wait $!';
  const { stdout, stderr } = await shell(`{ ${follower}; } | { ${reader}; }`, measured);
  const [paused, lines] = stdout.split("\n").map(Number);
  assert(lines === 500_000 || /may be missing/.test(stderr), `${lines} lines, and no warning`);
  const caughtUp = Number(stderr.trim().split("\n").at(-1));
  return [
    peak("a paused `logs -f`, 500 MB", paused, MOST_FOLLOWER_MIB),
    peak(`the same, once it has printed the ${lines} lines that were left`, caughtUp),
  ];
}

function peak(of: string, kib: number, mostMib = MOST_MIB): Row {
  return {
    work: `Peak memory of ${of}`,
    keelson: `${Math.round(kib / 1024)} MiB`,
    beside: "",
    result: "",
    target: `Under ${mostMib} MiB`,
    met: kib < mostMib * 1024,
  };
}

async function largeFiles({ shell, beside, kubectl, measured }: Bench): Promise<Row[]> {
  const rows = [await beside("`exec` of `true`", 11, '"$@" exec box -- true')];
  await shell("head -c 200000000 /dev/urandom > in");
  for (const [name, line] of Object.entries(TRANSFERS)) {
    rows.push(await beside(`${name}, 200 MB`, 5, line, 1.25));
  }

  await shell("head -c 1000000000 /dev/urandom > in");
  const hash = (await shell("sha256sum < in")).stdout;
  for (const [name, line] of Object.entries(TRANSFERS)) {
    const isDownload = line.endsWith("out");
    await (isDownload ? shell("rm out") : shell('"$@" exec box -- rm /tmp/file', kubectl));
    const kib = Number((await shell(line, measured)).stderr);
    const check = isDownload ? "sha256sum < out" : `"$@" exec box -- sh -c 'sha256sum < /tmp/file'`;
    assert.equal((await shell(check, kubectl)).stdout, hash);
    rows.push(peak(`${name}, 1 GB`, kib));
  }
  return rows;
}

export const CONTAINER_BENCHMARKS: Benchmarks = {
  async containers() {
    if (NO_REAL_NODE) {
      console.error(`Leaving out exec, cp and logs: ${NO_REAL_NODE}`);
      return [];
    }
    using folder = tempFolder();
    try {
      await node.start();
      const bench = await prepare(folder);
      return [
        ...await smallFiles(bench),
        ...await pausedFollower(bench),
        ...await largeFiles(bench),
      ];
    } finally {
      await node.stop();
    }
  },
};
