// Releases a Deployment with its settings, runs a migration, and undoes the release if either fails:
//
//   deno run -A examples/release.ts shop web.yaml migrate.yaml settings.env
//
// web.yaml holds the Deployment and all that goes with it, and migrate.yaml a Job with a
// generateName. The first container of each gets the settings as variables, from a Secret whose
// name changes with its content.
import {
  apply,
  buildSecret,
  connect,
  loadManifests,
  pullSchemas,
  revert,
  runJob,
  validateManifests,
  withLock,
} from "@keelson/keelson";

const [namespace, webFile, jobFile, envFiles] = Deno.args;
if (!webFile || !jobFile || !envFiles) throw new Error("Usage: release.ts NAMESPACE WEB JOB ENV");

const settings = await buildSecret({ name: "settings", envFiles, appendHash: true });
const objects = [settings, ...await loadManifests(webFile)];
const web = objects.find(({ kind }) => kind === "Deployment");
const [job] = await loadManifests(jobFile);
if (!web || !job) throw new Error("Expected a Deployment and a Job");
for (const { spec } of [web, job]) {
  spec.template.spec.containers[0].envFrom = [{ secretRef: { name: settings.metadata.name } }];
}

await using cluster = await connect({ namespace, handleSignals: true });
const schemas = await pullSchemas(cluster);
const { valid, findings } = validateManifests([...objects, job], { schemas });
if (!valid) throw new Error(findings.map(({ path, message }) => `${path}: ${message}`).join("\n"));

const run = await withLock(cluster, "release", async ({ cluster, signal }) => {
  const report = await apply(cluster, objects, { atomic: true, prune: "release" });
  try {
    await runJob(cluster, job);
  } catch (error) {
    // After a signal the migration runs on, so the release that it belongs to stays.
    if (!signal.aborted) await revert(cluster, report, { wait: true });
    throw error;
  }
});
console.log(run.acquired ? "Released" : `Skipped: ${run.holder} is releasing`);
