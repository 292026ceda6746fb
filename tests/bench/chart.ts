// `keelson release --chart` beside `helm upgrade --install --wait`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { toYaml } from "../../mod.ts";
import { smallObjects } from "../support/objects.ts";
import { bareEnv, ROOT, run, scriptArgs } from "../support/process.ts";
import { TestSandbox } from "../support/sandbox.ts";
import { tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";
import { type Benchmarks, within } from "./rows.ts";

const KEELSON = [Deno.execPath(), ...scriptArgs(join(ROOT, "cli/main.ts")), "release", "shop"];
const TOOLS = [[...KEELSON, "--chart"], ["helm", "upgrade", "--install", "--wait", "shop"]];

function chartOf(count: number) {
  const templates = smallObjects(count).map((object, i) => [
    `templates/${i}.yaml`,
    toYaml(object).replaceAll("item-", "{{ .Release.Name }}-").replace(
      "app:1",
      "{{ .Values.image }}",
    ),
  ]);
  return tempFolder({
    "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "values.yaml": "image: app:1\n",
    ...Object.fromEntries(templates),
  });
}

export const CHART: Benchmarks = {
  async chart() {
    using chart = chartOf(100);
    using home = tempFolder();
    // Both tools wait for the Deployments, so this sandbox has controllers.
    const sandbox = new TestSandbox();
    await sandbox.start();
    await using _stop = { [Symbol.asyncDispose]: () => sandbox.stop() };
    // One home for all runs, so that Helm keeps its discovery cache.
    const env = bareEnv(home.path, { KUBECONFIG: sandbox.kubeconfig });
    const fresh = async () => (await sandbox.namespace()).namespace;
    const deploy = async ([program, ...args]: string[], namespace: string, summary: RegExp) => {
      const started = performance.now();
      const { stdout, stderr } = await run(program, [...args, chart.path, "-n", namespace], {
        env,
        check: true,
      });
      const ms = performance.now() - started;
      if (program === "helm") assert.match(stdout, /^STATUS: deployed$/m);
      else assert.match(stderr, summary);
      return ms;
    };

    const repeating = [];
    for (const tool of TOOLS) {
      const namespace = await fresh();
      await deploy(tool, namespace, /^100 created/m);
      repeating.push(() => deploy(tool, namespace, /^100 unchanged/m));
    }
    const repeats = await inTurns(9, ...repeating);
    const installs = await inTurns(
      3,
      ...TOOLS.map((tool) => async () => deploy(tool, await fresh(), /^100 created/m)),
    );
    const helm = `Helm ${(await run("helm", ["version", "--short"])).stdout.match(/v[\d.]+/)}`;
    return [
      within("A chart of 100 objects, installed", installs, helm),
      within("The same, repeated", repeats, helm, 0.66),
    ];
  },
};
