import { resourceOf } from "../../cluster/definitions.ts";
import { readObject } from "../../cluster/read.ts";
import { sendPatch } from "../../cluster/write.ts";
import { hasStatus } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { needsOf, podSpecOf } from "../../core/pod_needs.ts";
import { isSecret } from "../../core/secrets.ts";
import { lossWith } from "../input/data_kinds.ts";
import { isNamespace } from "../input/kinds.ts";
import type { ApplyRun } from "../input/options.ts";
import { requiredBy } from "./in_use.ts";

type Run = Pick<ApplyRun, "cluster" | "options">;

const CLAIMS = resourceOf("v1", "PersistentVolumeClaim", true);
const SECRETS = resourceOf("v1", "Secret", true);
/** On a Secret, the claims of its readers, for a later run that no longer finds those readers. */
const KEPT_FOR = "keelson.dev/kept-for";

/**
 * A database stores its password on its volume. While that stays, so must the Secret: a password
 * that a chart generated anew would not work, and a lost encryption key takes the data with it.
 */
export class Passwords {
  readonly #run: Run;
  /** By `NAMESPACE/NAME` of a Secret, the claims of the workloads that read it. */
  readonly #claims = new Map<string, string[]>();
  readonly #givenUp = new Set<string | undefined>();
  readonly #stillMounted: Set<string>;

  /** A claim that one of `staying` mounts does not count, since that workload names what it needs. */
  constructor(run: Run, objects: readonly Manifest[], staying: readonly Manifest[] = []) {
    this.#run = run;
    this.#stillMounted = new Set(
      staying.flatMap((one) => claimsMountedBy(one).map((claim) => keyIn(one, claim))),
    );
    for (const object of objects) {
      if (run.options.allowDataLoss?.some((kind) => kind === object.kind)) {
        if (isNamespace(object as KubeObject)) this.#givenUp.add(object.metadata?.name);
        if (lossWith(object as KubeObject)) continue;
      }
      const claims = claimsMountedBy(object);
      if (claims.length === 0) continue;
      for (const { kind, name, isSetting } of needsOf(podSpecOf(object))) {
        const key = keyIn(object, name);
        if (!isSetting || kind !== SECRETS.kind) continue;
        this.#claims.set(key, [...new Set([...this.#claims.get(key) ?? [], ...claims])]);
      }
    }
  }

  /** Why `live` must stay as it is, if it is a Secret that the data of a claim may need. */
  async reasonToKeep(live: KubeObject): Promise<string | undefined> {
    const { cluster, options } = this.#run;
    const { namespace } = live.metadata;
    if (options.allowDataLoss?.includes("PersistentVolumeClaim")) return undefined;
    for (const name of this.#givenUp.has(namespace) ? [] : this.#claimsOf(live)) {
      const isUsed = await readObject(cluster, { resource: CLAIMS, namespace, name }, options).then(
        (claim) => claim && claim.status?.phase !== "Pending" && !claim.metadata.deletionTimestamp,
        (error) => hasStatus(error, 403) || Promise.reject(error),
      );
      if (!isUsed) continue;
      return `The data in ${CLAIMS.kind} ${name} stays, and may need a password that it holds`;
    }
  }

  /** The same, for a deletion: it notes the claims on the Secret, so that later runs spare it too. */
  async reasonToSpare(live: KubeObject): Promise<string | undefined> {
    const reason = await this.reasonToKeep(live);
    if (!reason) return undefined;
    const { cluster, options: { dryRun, signal, onEvent } } = this.#run;
    const { name, namespace, uid, annotations } = live.metadata;
    const claims = this.#claimsOf(live).join();
    if (!dryRun && claims !== annotations?.[KEPT_FOR]) {
      const body = { metadata: { uid, annotations: { [KEPT_FOR]: claims } } };
      const scope = { resource: SECRETS, namespace, name };
      await sendPatch(cluster, scope, { type: "merge", body, live }, { signal, onEvent })
        .catch((error) => hasStatus(error, 403, 404) || Promise.reject(error));
    }
    return `${reason}: delete that claim first, or delete this Secret by name`;
  }

  #claimsOf(live: KubeObject): string[] {
    if (!isSecret(live)) return [];
    const noted = live.metadata.annotations?.[KEPT_FOR]?.match(/[a-z0-9][a-z0-9.-]*/g) ?? [];
    const claims = new Set([...noted, ...this.#claims.get(keyIn(live, live.metadata.name)) ?? []]);
    return [...claims].filter((claim) => !this.#stillMounted.has(keyIn(live, claim)));
  }
}

function claimsMountedBy(workload: Manifest): string[] {
  // A StatefulSet that was scaled to zero has left its claims behind.
  const spec = { ...workload.spec, replicas: workload.spec?.replicas || 1 };
  return requiredBy({ ...workload, spec }).flatMap(({ kind, name }) =>
    kind === CLAIMS.kind ? name : []
  );
}

function keyIn({ metadata }: Manifest, name: string): string {
  return `${metadata?.namespace}/${name}`;
}
