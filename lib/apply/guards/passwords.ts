import { resourceOf } from "../../cluster/definitions.ts";
import { readObject } from "../../cluster/read.ts";
import { hasStatus } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { needsOf, podSpecOf } from "../../core/pod_needs.ts";
import { isSecret } from "../../core/secrets.ts";
import type { ApplyRun } from "../input/options.ts";
import { requiredBy } from "./in_use.ts";

const CLAIMS = resourceOf("v1", "PersistentVolumeClaim", true);

/**
 * Why a Secret must stay as it is, if one of the new `workloads` reads it. A database stores its
 * password on its volume, so one that a chart generated anew for the next try would not work.
 */
export async function opensClaim(
  { cluster, options }: Pick<ApplyRun, "cluster" | "options">,
  live: KubeObject,
  workloads: readonly Manifest[],
): Promise<string | undefined> {
  if (!isSecret(live) || options.allowDataLoss?.includes("PersistentVolumeClaim")) return undefined;
  const { name: own, namespace } = live.metadata;
  const users = workloads.filter((one) =>
    one.metadata?.namespace === namespace &&
    needsOf(podSpecOf(one)).some(({ kind, name, isSetting }) =>
      isSetting && kind === "Secret" && name === own
    )
  );
  for (const { kind, name } of users.flatMap(requiredBy)) {
    if (kind !== CLAIMS.kind) continue;
    const isUsed = await readObject(cluster, { resource: CLAIMS, namespace, name }, options).then(
      (claim) => claim && claim.status?.phase !== "Pending",
      (error) => hasStatus(error, 403) || Promise.reject(error),
    );
    if (isUsed) return `The data in ${kind} ${name} stays, and may need a password that it holds`;
  }
}
