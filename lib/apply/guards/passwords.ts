import { resourceOf } from "../../cluster/definitions.ts";
import { readList } from "../../cluster/read.ts";
import { sendPatch } from "../../cluster/write.ts";
import { hasStatus, KeelsonError, unlessForbidden } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { needsOf, podSpecOf } from "../../core/pod_needs.ts";
import { isSecret } from "../../core/secrets.ts";
import { entriesOf } from "../../core/status.ts";
import { isFinished } from "../../wait/readiness.ts";
import { KEPT_FOR } from "../input/annotations.ts";
import { dataAtRisk, lossWith } from "../input/data_kinds.ts";
import type { ApplyRun } from "../input/options.ts";

type Run = Pick<ApplyRun, "cluster" | "options">;

const CLAIMS = resourceOf("v1", "PersistentVolumeClaim", true);
const SECRETS = resourceOf("v1", "Secret", true);

/**
 * A database stores its password on its volume. While that stays, so must the Secret: a password
 * that a chart generated anew would not work, and a lost encryption key takes the data with it.
 */
export class Passwords {
  readonly #run: Run;
  /** By `NAMESPACE/NAME` of a Secret, the claims of the workloads that read it. */
  readonly #claims = new Map<string, string[]>();
  readonly #stillMounted: Set<string>;
  /** By namespace, the claims that hold data, unless the account may not list them. */
  readonly #withData = new Map<string | undefined, Promise<Map<string, string> | undefined>>();

  /** A claim that one of `staying` mounts does not count, since that workload names what it needs. */
  constructor(run: Run, objects: readonly Manifest[], staying: readonly Manifest[] = []) {
    this.#run = run;
    this.#stillMounted = new Set(
      staying.flatMap((one) => claimsMountedBy(one).map((claim) => keyIn(one, claim))),
    );
    for (const object of objects as KubeObject[]) {
      if (lossWith(object) && !dataAtRisk(object, run.options.allowDataLoss)) continue;
      const claims = claimsMountedBy(object);
      if (claims.length === 0) continue;
      for (const { kind, name, isSetting } of needsOf(podSpecOf(object))) {
        const key = keyIn(object, name);
        if (!isSetting || kind !== SECRETS.kind) continue;
        this.#claims.set(key, [...new Set([...this.#claims.get(key) ?? [], ...claims])]);
      }
    }
  }

  /** Whether one of the workloads reads `live` and has a claim. */
  isRead(live: KubeObject): boolean {
    return this.#claims.has(keyIn(live, live.metadata.name));
  }

  /** A workload that is installed again may bring a newly generated password to its old data. */
  async refuseNewValues(live: KubeObject, { data }: Manifest): Promise<void> {
    const isChanged = Object.entries(live.data ?? {}).some(([key, value]) => data?.[key] !== value);
    const reason = isChanged && await this.#reasonToKeep(live);
    if (!reason) return;
    const advice = "give the input the Secret's present values, or delete it to use the new ones";
    throw new KeelsonError(`It exists with other values. ${reason}: ${advice}`);
  }

  /** Why `live` must not be deleted. It notes the claims on the Secret, so that later runs agree. */
  async reasonToSpare(live: KubeObject): Promise<string | undefined> {
    const reason = await this.#reasonToKeep(live);
    if (!reason) return undefined;
    const { cluster, options: { dryRun, signal, onEvent } } = this.#run;
    const { name, namespace, uid, annotations } = live.metadata;
    const claims = this.#claimsOf(live).join();
    if (!dryRun && claims !== annotations?.[KEPT_FOR]) {
      const body = { metadata: { uid, annotations: { [KEPT_FOR]: claims } } };
      const scope = { resource: SECRETS, namespace, name };
      await sendPatch(cluster, scope, { type: "merge", body, live }, { signal, onEvent })
        .catch((error) => hasStatus(error, 404) || Promise.reject(error));
    }
    return `${reason}: delete that claim first, or delete this Secret by name`;
  }

  async #reasonToKeep(live: KubeObject): Promise<string | undefined> {
    const { namespace } = live.metadata;
    const claims = this.#claimsOf(live);
    const isGivenUp = this.#run.options.allowDataLoss?.includes("PersistentVolumeClaim");
    if (claims.length === 0 || isGivenUp) return undefined;
    if (!this.#withData.has(namespace)) this.#withData.set(namespace, this.#readClaims(namespace));
    const found = await this.#withData.get(namespace);
    const name = claims.map((claim) => found ? found.get(claim) : claim).find(Boolean);
    const stays = found ? "stays" : "may still be there (to check, allow list on claims)";
    return name &&
      `The data in ${CLAIMS.kind} ${name} ${stays}, and may need a password that it holds`;
  }

  /** Each under its own name, and as a StatefulSet's. */
  async #readClaims(namespace: string | undefined): Promise<Map<string, string> | undefined> {
    const { cluster, options } = this.#run;
    const all = await readList(cluster, { resource: CLAIMS, namespace }, options).catch(
      unlessForbidden,
    );
    return all && new Map(
      all.items.filter(({ metadata, status }) =>
        status?.phase !== "Pending" && !metadata.deletionTimestamp
      )
        .flatMap(({ metadata: { name } }) => [[name, name], [name.replace(/-\d+$/, "-*"), name]]),
    );
  }

  #claimsOf(live: KubeObject): string[] {
    if (!isSecret(live)) return [];
    const noted = live.metadata.annotations?.[KEPT_FOR]?.split(",") ?? [];
    const claims = new Set([...noted, ...this.#claims.get(keyIn(live, live.metadata.name)) ?? []]);
    return [...claims].filter((claim) => !this.#stillMounted.has(keyIn(live, claim)));
  }
}

/** Those of a StatefulSet end in `-*`, since a scale-down leaves claims behind. */
function claimsMountedBy(workload: Manifest): string[] {
  if (!podSpecOf(workload) || isFinished(workload)) return [];
  return [
    ...needsOf(podSpecOf(workload)).flatMap(({ kind, name }) => kind === CLAIMS.kind ? name : []),
    ...entriesOf(workload.spec.volumeClaimTemplates)
      .map(({ metadata }) => `${metadata?.name}-${workload.metadata?.name}-*`),
  ];
}

function keyIn({ metadata }: Manifest, name: string): string {
  return `${metadata?.namespace}/${name}`;
}
