// Releases a Deployment with its settings, runs a migration, and undoes the release if either fails:
//
//   deno run -A examples/release.ts shop web.yaml migrate.yaml settings.env
//
// web.yaml holds the Deployment and migrate.yaml a Job with a generateName. The first container of
// each gets the settings as variables, from a Secret whose name changes with its content.
import {
  apply,
  buildSecret,
  type Cluster,
  connect,
  loadManifests,
  pullSchemas,
  remove,
  type Report,
  ReportError,
  rollback,
  runJob,
  validateManifests,
  withLock,
} from "@keelson/keelson";

const [namespace, webFile, jobFile, envFiles] = Deno.args;
if (!webFile || !jobFile || !envFiles) throw new Error("Usage: release.ts NAMESPACE WEB JOB ENV");

const settings = await buildSecret({ name: "settings", envFiles, appendHash: true });
const [web, job] = await loadManifests([webFile, jobFile]);
if (!web || !job) throw new Error("Expected a Deployment and a Job");
for (const { spec } of [web, job]) {
  spec.template.spec.containers[0].envFrom = [{ secretRef: { name: settings.metadata.name } }];
}
const objects = [settings, web];

await using cluster = await connect({ namespace });
const schemas = await pullSchemas(cluster);
const { valid, findings } = validateManifests([...objects, job], { schemas });
if (!valid) throw new Error(findings.map(({ path, message }) => `${path}: ${message}`).join("\n"));

const run = await withLock(cluster, "release", async ({ cluster }) => {
  let report: Report | undefined;
  try {
    report = await apply(cluster, objects, { wait: true });
    await runJob(cluster, job);
  } catch (error) {
    report ??= error instanceof ReportError ? error.report : undefined;
    if (report) await undo(cluster, report);
    throw error;
  }
  // Only now: until here, a rollback needs the Secret of the last release.
  await apply(cluster, objects, { prune: "release" });
});
console.log(run.acquired ? "Released" : `Skipped: ${run.holder} is releasing`);

async function undo(cluster: Cluster, { results }: Report): Promise<void> {
  // With the template unchanged, a rollback would go back past the last release.
  const rolledOut = results.filter(({ diff }) => diff?.before && diff.after?.spec?.template);
  await rollback(cluster, rolledOut.map(({ ref }) => ref), { wait: true });
  const created = results.filter(({ diff }) => diff && !diff.before);
  await remove(cluster, created.map(({ ref }) => ref));
}
