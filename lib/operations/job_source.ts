import type { Cluster } from "../cluster/cluster.ts";
import { readExisting } from "../cluster/read.ts";
import { isObjectTarget, resolveNamed, type Target, withUidOf } from "../cluster/target.ts";
import { InputError } from "../core/errors.ts";
import { toArray, without } from "../core/json.ts";
import type { Fields, KubeObject, Manifest } from "../core/object.ts";
import type { CallOptions } from "../core/options.ts";
import { groupKindOf } from "../core/ref.ts";
import { originOf } from "../core/origin.ts";

// The API server's own, with no vowels, so that a suffix spells no word.
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH = 5;
// A Job's name becomes the value of a label.
const LONGEST_NAME = 63;

const EXPECTED = `expected a Job's manifest or "cronjob/NAME"`;
const OWN_LABELS = ["controller-uid", "job-name"]
  .flatMap((key) => [key, `batch.kubernetes.io/${key}`]);

/** The Job that a manifest describes, or that a CronJob on the cluster would start. */
export async function readJobSource(
  cluster: Cluster,
  sources: Target | readonly Target[],
  options: CallOptions & { name?: string },
): Promise<{ manifest: Manifest; cronJob?: KubeObject }> {
  const [source, ...others] = toArray(sources);
  if (!source || others.length > 0) throw new InputError("Expected one Job or one CronJob");
  if (typeof source === "string" && !source.includes("/")) {
    throw new InputError(`Cannot run "${source}": ${EXPECTED}`);
  }
  if (isObjectTarget(source) && String(source.kind).toLowerCase() === "job") {
    if (options.name || source.metadata?.name || source.metadata?.generateName) {
      return { manifest: { apiVersion: "batch/v1", ...withoutIdentity(source), kind: "Job" } };
    }
    const message = "The Job needs a metadata.name or a metadata.generateName";
    throw new InputError([{ ...originOf(source), message }]);
  }
  const scope = await resolveNamed(cluster, source, options);
  if (groupKindOf(scope.resource) !== "CronJob.batch") {
    throw new InputError(`Cannot run ${scope.resource.kind} ${scope.name}: ${EXPECTED}`);
  }
  const cronJob = await readExisting(cluster, withUidOf(source, scope), options);
  return { manifest: fromCronJob(cronJob), cronJob };
}

/** Drawn here and not by the server, so that a request sent twice cannot start two Jobs. */
export function drawName(prefix: string, seed?: Uint8Array): string {
  const bytes = seed?.slice(0, SUFFIX_LENGTH) ??
    crypto.getRandomValues(new Uint8Array(SUFFIX_LENGTH));
  const suffix = Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join("");
  return String(prefix).slice(0, LONGEST_NAME - SUFFIX_LENGTH) + suffix;
}

/** A Job from the cluster is tied to its uid, and the server refuses those ties in a new one. */
function withoutIdentity(job: Manifest): Manifest {
  if (!job.metadata?.uid || !job.spec?.template) return job;
  const { name, generateName, namespace, labels, annotations } = withoutOwnLabels(job.metadata);
  const metadata = { name, generateName, namespace, labels, annotations };
  if (job.spec.manualSelector) return { metadata, spec: job.spec };
  const template = { ...job.spec.template, metadata: withoutOwnLabels(job.spec.template.metadata) };
  return { metadata, spec: { ...without(job.spec, ["selector"]), template } };
}

function withoutOwnLabels(metadata: Fields = {}): Fields {
  return { ...metadata, labels: without(metadata.labels ?? {}, OWN_LABELS) };
}

function fromCronJob({ apiVersion, kind, metadata, spec: { jobTemplate } }: KubeObject): Manifest {
  const { name, namespace, uid = "" } = metadata;
  const { labels, annotations } = jobTemplate.metadata ?? {};
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: {
      generateName: `${name}-manual-`,
      namespace,
      labels,
      annotations: { "cronjob.kubernetes.io/instantiate": "manual", ...annotations },
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    },
    spec: jobTemplate.spec,
  };
}
