// Keelson beside `kubectl apply --server-side`. `deno task bench [NAME...]` runs some or all.
import { cpus } from "node:os";
import { apply, connect, waitFor } from "../../mod.ts";
import { mapConcurrently } from "../../lib/core/concurrency.ts";
import { configMap, deployment, smallObjects } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { TestSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { CHART } from "./chart.ts";
import { CONTAINER_BENCHMARKS } from "./containers.ts";
import { CUSTOM_AND_LARGE } from "./custom_and_large.ts";
import { startDelayProxy } from "./delay_proxy.ts";
import { EARLIER } from "./earlier.ts";
import { timeRefusals } from "./refusals.ts";
import { REVERT } from "./revert.ts";
import { bothRepeating, inTurns, median, repeating, Rig, type Tool } from "./rig.ts";
import { type Benchmarks, faster, ms, within } from "./rows.ts";
import { SCRIPTS } from "./scripts.ts";
import { START_UP } from "./start_up.ts";
import { TYPE_CHECK } from "./type_check.ts";
import { VALIDATION } from "./validation.ts";

function bothCreating(rig: Rig, rounds: number, kubeconfig?: string) {
  const file = rig.write(smallObjects(1000));
  const creating = (tool: Tool) => async () =>
    (await rig.apply(tool, file, await rig.namespace(), { summary: "1000 created", kubeconfig }))
      .ms;
  return inTurns(rounds, creating("keelson"), creating("kubectl"));
}

const BENCHMARKS: Benchmarks = {
  ...START_UP,
  ...CUSTOM_AND_LARGE,
  ...TYPE_CHECK,
  ...REVERT,
  ...VALIDATION,
  ...CONTAINER_BENCHMARKS,
  async few(rig) {
    return within(
      "4 objects, unchanged",
      await bothRepeating(rig, 21, [smallObjects(4)], "4 unchanged"),
      "kubectl",
      1.1,
    );
  },
  async unchanged(rig) {
    return faster(
      "1,000 objects, unchanged",
      await bothRepeating(rig, 7, [smallObjects(1000)], "1000 unchanged"),
      8,
    );
  },
  ...EARLIER,
  ...SCRIPTS,
  ...CHART,
  async edited(rig) {
    const edited = (round: string) =>
      smallObjects(1000).map((object, i) =>
        i % 101 ? object : { ...object, metadata: { ...object.metadata, labels: { round } } }
      );
    return faster(
      "1,000 objects, 1% edited",
      await bothRepeating(rig, 7, [edited("a"), edited("b")], "10 updated"),
      6,
    );
  },
  async created(rig) {
    return faster("1,000 objects, created", await bothCreating(rig, 5), 1.8);
  },
  async distant(rig) {
    using proxy = await startDelayProxy(rig.sandbox.running.server, 30);
    return faster(
      "1,000 objects, created 30 ms away",
      await bothCreating(rig, 3, await rig.kubeconfigFor(proxy.server)),
      8,
    );
  },
  async many(rig) {
    const [namespace, objects] = [await rig.namespace(), smallObjects(10_000)];
    const times = await inTurns(
      5,
      await repeating(rig, "keelson", [objects], "10000 unchanged", { namespace }),
      await repeating(rig, "keelson", [smallObjects(1000)], "1000 unchanged"),
    );
    const { stderr } = await rig.apply("keelson", rig.write(objects), namespace, {
      script: "tests/bench/peak_memory.ts",
    });
    const mebibytes = Math.round(Number(stderr.trim().split("\n").at(-1)) / 1024);
    return [
      within("10,000 objects, unchanged", times, "1,000 objects", 11),
      {
        work: "The same, peak memory",
        keelson: `${mebibytes} MiB`,
        beside: "",
        result: "",
        target: "under 500 MiB",
        met: mebibytes < 500,
      },
    ];
  },
  async crowded(rig) {
    const configMaps = (prefix: string, length: number) =>
      Array.from({ length }, (_, i) => configMap(`${prefix}-${i}`));
    const crowd = await rig.sandbox.namespace();
    await apply(crowd, configMaps("other", 10_000));
    const ours = [configMaps("ours", 20)];
    const times = await inTurns(
      15,
      await repeating(rig, "keelson", ours, "20 unchanged", { namespace: crowd.namespace }),
      await repeating(rig, "keelson", ours, "20 unchanged"),
    );
    return within("20 ConfigMaps among 10,000 others", times, "alone", 1.5);
  },
  async wait(rig) {
    const runs = [await waitFor500(rig), await waitFor500(rig), await waitFor500(rig)];
    const lag = median(runs.map(({ lag }) => lag));
    const watches = Math.max(...runs.map(({ watches }) => watches));
    const result = `${watches} watch`;
    return {
      work: "waitFor on 500 Deployments",
      keelson: ms(lag),
      beside: "",
      result,
      target: "1 watch, 100 ms",
      met: watches === 1 && lag <= 100,
    };
  },
  async limits() {
    const { valid, times: [slowest] } = await timeRefusals();
    return {
      work: `Refusing ${slowest.name}`,
      keelson: ms(slowest.ms),
      beside: `55 MB of valid documents ${ms(valid)}`,
      result: `${(slowest.ms / valid).toFixed(2)}×`,
      target: "about 1×",
      met: slowest.ms <= 1.2 * valid,
    };
  },
};

/** The lag counts from when the last status write is sent, so it includes that write. */
async function waitFor500({ sandbox }: Rig) {
  const direct = await sandbox.namespace();
  const { results } = await apply(
    direct,
    Array.from({ length: 500 }, (_, i) => deployment(`web-${i}`)),
  );
  const watching = Promise.withResolvers<void>();
  await using proxy = await startProxy(sandbox, {
    intercept: ({ query }) => query.watch ? watching.resolve() : "pass",
  });
  using cluster = await connect({ kubeconfig: proxy.kubeconfig });
  const returned = waitFor(cluster, results.map(({ ref }) => ref)).then(() => performance.now());
  await watching.promise;
  const status = {
    observedGeneration: 1,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: 1,
    availableReplicas: 1,
  };
  let lastSent = 0;
  await mapConcurrently(results, 4, ({ ref }) => {
    lastSent = performance.now();
    const path = `/apis/apps/v1/namespaces/${ref.namespace}/deployments/${ref.name}/status`;
    return direct.request(path, {
      method: "PATCH",
      contentType: "application/merge-patch+json",
      body: { status },
    });
  });
  return {
    lag: await returned - lastSent,
    watches: proxy.requests.filter(({ query }) => query.watch).length,
  };
}

const unknown = Deno.args.find((name) => !(name in BENCHMARKS));
if (unknown) {
  throw new Error(`No benchmark ${unknown}: choose from ${Object.keys(BENCHMARKS).join(", ")}`);
}

using folder = tempFolder();
const sandbox = new TestSandbox();
await sandbox.start({ controllers: false });
try {
  const rig = new Rig(sandbox, folder);
  const kubectl = (await sandbox.kubectl(["version", "--client"])).stdout.match(/v[\d.]+/)?.[0];
  console.log(
    `Deno ${Deno.version.deno}, kubectl ${kubectl}, ${navigator.hardwareConcurrency} cores of ${
      cpus()[0]?.model
    }\n`,
  );
  console.log(
    "| Work | Keelson | Beside | Result | Target | Met |\n| --- | --- | --- | --- | --- | --- |",
  );
  for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(BENCHMARKS)) {
    for (
      const { work, keelson, beside, result, target, met } of [await BENCHMARKS[name](rig)].flat()
    ) {
      console.log(`| ${[work, keelson, beside, result, target, met ? "yes" : "no"].join(" | ")} |`);
    }
  }
} finally {
  await sandbox.stop();
}
