import type { Cluster } from "../cluster/cluster.ts";
import type { Fields, KubeObject } from "../core/object.ts";

const PROVISIONER = "sandbox.keelson.dev";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const VOLUMES = "/api/v1/persistentvolumes";

export const STORAGE_CLASS = {
  metadata: {
    name: "standard",
    annotations: { "storageclass.kubernetes.io/is-default-class": "true" },
  },
  provisioner: PROVISIONER,
  allowVolumeExpansion: true,
};

/** Creates or grows a claim's volume, which the real controller binds. Gives a grown claim's status. */
export async function provision(
  cluster: Cluster,
  { metadata: { name, namespace, uid, annotations, deletionTimestamp }, spec, status }: KubeObject,
  signal: AbortSignal,
): Promise<Fields | undefined> {
  const { accessModes, storageClassName, volumeMode, volumeName, resources } = spec;
  const capacity = { storage: resources.requests.storage };
  const volume = `pvc-${uid}`;
  const isOurs = annotations?.["volume.kubernetes.io/storage-provisioner"] === PROVISIONER &&
    (volumeName ?? volume) === volume;
  if (!isOurs || deletionTimestamp || status.capacity?.storage === capacity.storage) return;
  const body = {
    metadata: { name: volume, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      ...{ accessModes, capacity, storageClassName, volumeMode },
      claimRef: { name, namespace, uid },
      csi: { driver: PROVISIONER, volumeHandle: uid },
      persistentVolumeReclaimPolicy: "Delete",
    },
  };
  const contentType = "application/merge-patch+json";
  const growth = { method: "PATCH", contentType, body: { spec: { capacity } }, signal } as const;
  if (volumeName) await cluster.request(`${VOLUMES}/${volume}`, growth);
  else await cluster.request(VOLUMES, { method: "POST", body, signal });
  return status.phase === "Bound" ? { capacity } : undefined;
}

/** Deletes a simulated volume whose claim is gone, unless it is to be retained. */
export async function reclaim(
  cluster: Cluster,
  { metadata: { name, annotations }, spec, status }: KubeObject,
  signal: AbortSignal,
): Promise<undefined> {
  if (annotations?.[PROVISIONED_BY] !== PROVISIONER || status.phase !== "Released") return;
  if (spec.persistentVolumeReclaimPolicy !== "Delete") return;
  await cluster.request(`${VOLUMES}/${name}`, { method: "DELETE", signal });
}
