import { isFields } from "./json.ts";
import type { Fields, Manifest, Untyped } from "./object.ts";
import { groupKindOf } from "./ref.ts";
import { entriesOf } from "./status.ts";

/** An object in a pod's own namespace that the pod names. */
export interface Need {
  kind: "ConfigMap" | "Secret" | "ServiceAccount" | "PersistentVolumeClaim";
  name: string;
  /** The pod starts without it. */
  optional: boolean;
  /** Its containers can read its values, which is not so for a pull secret. */
  isSetting: boolean;
  /** The keys that it names one by one. */
  keys: string[];
}

/** The spec of a Pod, or of the pods or machines that a workload of any kind makes. */
export function podSpecOf(object: Manifest): Fields | undefined {
  const { spec } = object;
  if (groupKindOf(object) === "Pod") return spec;
  const found = (spec?.jobTemplate?.spec ?? spec?.virtualMachineTemplate?.spec ?? spec)?.template;
  return isFields(found?.spec) ? found.spec : undefined;
}

/** What a pod spec names, perhaps more than once. It may be one that nothing has validated. */
export function needsOf(spec: Fields = {}): Need[] {
  const needs: Need[] = [];
  const add = (kind: Need["kind"], source: Untyped, isSetting = false): void => {
    const name = source?.name ?? source?.secretName ?? source?.claimName;
    const keys = entriesOf([source, ...entriesOf(source?.items)]).flatMap(({ key }) => key ?? []);
    if (name) needs.push({ kind, name, optional: source.optional === true, isSetting, keys });
  };
  const volumes = entriesOf(spec.volumes);
  const variables = [...entriesOf(spec.initContainers), ...entriesOf(spec.containers)]
    .flatMap((
      { env, envFrom },
    ) => [...entriesOf(envFrom), ...entriesOf(env).map((v) => v.valueFrom)]);
  const projected = volumes.flatMap((volume) => entriesOf(volume.projected?.sources));
  for (const use of [...variables, ...volumes, ...projected]) {
    add("ConfigMap", use?.configMap ?? use?.configMapRef ?? use?.configMapKeyRef, true);
    add("Secret", use?.secret ?? use?.secretRef ?? use?.secretKeyRef, true);
  }
  for (const volume of volumes) {
    add("PersistentVolumeClaim", volume.persistentVolumeClaim);
    add("ServiceAccount", { name: volume.serviceAccount?.serviceAccountName });
    add("Secret", volume.azureFile);
    // Storage drivers and cloud-init each have their own name for a reference to a Secret.
    for (const [key, value] of Object.values(volume).filter(isFields).flatMap(Object.entries)) {
      if (/secretRef$/i.test(key)) add("Secret", value);
    }
  }
  for (const secret of entriesOf(spec.imagePullSecrets)) add("Secret", secret);
  add("ServiceAccount", { name: spec.serviceAccountName ?? spec.serviceAccount });
  return needs;
}
