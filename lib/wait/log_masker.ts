import type { Cluster } from "../cluster/cluster.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { readObject, type ReadOptions } from "../cluster/read.ts";
import { hasStatus, KeelsonError, messageOf } from "../core/errors.ts";
import type { KubeObject, Manifest } from "../core/object.ts";
import { type Need, needsOf } from "../core/pod_needs.ts";
import { scrubber } from "../core/scrub.ts";
import { secretsOf } from "../core/secrets.ts";
import { entriesOf } from "../core/status.ts";

/** Hides secrets in what a pod printed, or else says why none of that may be shown. */
export type LogMasker =
  | { mask: (text: string) => string; withheld?: undefined }
  | { mask?: undefined; withheld: string };

export interface MaskerOptions extends ReadOptions {
  /** The objects of the run, as they are and as they were: a pod may print a replaced value. */
  known?: readonly Manifest[];
}

const SECRETS = resourceOf("v1", "Secret", true);

/** Reads the Secrets that a pod uses. Mask whole lines, before any is cut short. */
export async function logMasker(
  cluster: Cluster,
  pod: KubeObject,
  { known = [], ...options }: MaskerOptions = {},
): Promise<LogMasker> {
  const { namespace } = pod.metadata;
  const faults: string[] = [];
  const used = await Promise.all(
    secretsUsedBy(pod).map(async ([name, uses]) => {
      try {
        const secret = await readObject(cluster, { resource: SECRETS, namespace, name }, options);
        if (secret || uses.every(({ optional }) => optional)) return secret;
        faults.push(`Secret ${name} is gone`);
      } catch (error) {
        if (!(error instanceof KeelsonError)) throw error;
        const cause = hasStatus(error, 403) ? "that needs get on secrets" : messageOf(error);
        faults.push(`Secret ${name} cannot be read (${cause})`);
      }
    }),
  );
  const [fault] = faults.sort();
  if (fault) return { withheld: `${fault}, so its values cannot be masked` };
  return { mask: scrubber(secretsOf([...known, ...used])) };
}

/** The Secrets that a pod's containers can see, and so may print, each with its references. */
function secretsUsedBy({ spec = {} }: KubeObject): [string, Need[]][] {
  const containers = [spec.containers, spec.ephemeralContainers].flatMap(entriesOf);
  const needs = needsOf({ ...spec, containers })
    .filter(({ kind, isSetting }) => kind === "Secret" && isSetting);
  return [...Map.groupBy(needs, ({ name }) => name)];
}
