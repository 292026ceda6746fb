// What typed kinds add to `deno check` of a ten-line script.
import { join } from "node:path";
import { ROOT, run } from "../support/process.ts";
import { type TempFolder, tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";
import { type Benchmarks, within } from "./rows.ts";

const FIELDS = `metadata: { name: "web" }, spec: { selector: { matchLabels: labels }, template: {
  metadata: { labels }, spec: { containers: [{ name: "web", image: "nginx:1.28" }] } } }`;

const script = (imports: string, manifest: string, web: string, pods: string) =>
  `import { apply, connect, list, update, waitFor } from "@keelson/keelson";
  ${imports}
  await using cluster = await connect();
  const labels = { app: "web" };
  await apply(cluster, ${manifest});
  await update(cluster, ${web}, ({ spec }) => spec.replicas++);
  console.log((await waitFor(cluster, ${web})).status.readyReplicas);
  for (const pod of await list(cluster, ${pods})) console.log(pod.status.phase);`;

const TYPED = script(
  'import { Deployment, Pod } from "@keelson/keelson/kinds";',
  `Deployment({ ${FIELDS} })`,
  'Deployment.named("web")',
  "Pod.where({ labelSelector: labels })",
);
const UNTYPED = script(
  "",
  `{ apiVersion: "apps/v1", kind: "Deployment", ${FIELDS} }`,
  '"deploy/web"',
  '{ kind: "pods", labelSelector: labels }',
);

/** Milliseconds of CPU time, in user and system mode. A script that does not compile throws. */
async function check(folder: TempFolder, name: string, text: string): Promise<number> {
  // Deno skips the check of text that it has seen.
  const file = folder.write(`${name}.ts`, `${text}\nconsole.log("${crypto.randomUUID()}");\n`);
  const command = [Deno.execPath(), "check", "--quiet", "--config", join(ROOT, "deno.json"), file];
  const options = { env: { TIMEFORMAT: "%U %S" }, check: true };
  const { stderr } = await run("bash", ["-c", 'time "$@"', "-", ...command], options);
  return stderr.trim().split(" ").reduce((sum, seconds) => sum + 1000 * Number(seconds), 0);
}

export const TYPE_CHECK: Benchmarks = {
  async types() {
    using folder = tempFolder();
    const compare = async (when: string, nameOf: (side: string) => string) => {
      const times = await inTurns(
        3,
        () => check(folder, nameOf("typed"), TYPED),
        () => check(folder, nameOf("untyped"), UNTYPED),
      );
      return within(`Checking a typed script, ${when} (CPU time)`, times, "untyped", 2);
    };
    return [
      await compare("new", () => crypto.randomUUID()),
      await compare("after an edit", (side) => side),
    ];
  },
};
