import { type Cluster, list, type Manifest } from "../../mod.ts";
import { configMap, deployment, job, secret } from "../support/objects.ts";

export function annotated(object: Manifest, annotations: Record<string, string>): Manifest {
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function inWave(wave: number, object: Manifest): Manifest {
  return annotated(object, { "keelson.dev/wave": String(wave) });
}

/** With a probe, so that a run does not give its pods time to settle, and with the settings. */
export function web(name = "web", options = {}): Manifest {
  const object = withSettings(deployment(name, options));
  object.spec.template.spec.containers[0].readinessProbe = { tcpSocket: { port: 80 } };
  return object;
}

export function withSettings(workload: Manifest): Manifest {
  workload.spec.template.spec.containers[0].envFrom = [
    { configMapRef: { name: "settings" } },
    { secretRef: { name: "login" } },
  ];
  return workload;
}

/** Settings, a migration and a Deployment that comes after it. */
export function shop(
  {
    mode = "safe",
    password = "first-password",
    image = "app:1",
    migration = undefined,
    simulate = undefined,
  } = {},
): Manifest[] {
  return [
    web("web", { image, simulate }),
    inWave(-1, withSettings(job("migrate", { image, simulate: migration }))),
    configMap("settings", { mode }),
    secret("login", { password }),
  ];
}

export function hook(
  events: string,
  object: Manifest,
  more: Record<string, string> = {},
): Manifest {
  const annotations = Object.entries(more).map(([key, value]) => [`helm.sh/hook-${key}`, value]);
  return annotated(object, { "helm.sh/hook": events, ...Object.fromEntries(annotations) });
}

export function changes({ results }): string[] {
  return results.filter(({ changed }) => changed).map(({ action, ref }) => `${action} ${ref.name}`);
}

/** The uids of the pods with this `app` label that are not on their way out. */
export async function podsOf(cluster: Cluster, app: string): Promise<string[]> {
  return (await list(cluster, { kind: "Pod", labelSelector: { app } }))
    .filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid);
}
