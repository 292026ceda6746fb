import assert from "node:assert/strict";
import { type Fields, type Manifest, type Report, ReportError } from "../../mod.ts";

export function configMap(name: string, data: Fields = { key: "value" }, metadata = {}): Manifest {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata }, data };
}

export function secret(name: string, stringData: Fields = { key: "value" }): Manifest {
  return { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData };
}

export function namespace(name: string): Manifest {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}

export function service(name: string, spec: Fields = { clusterIP: "None" }): Manifest {
  const common = { selector: { app: name }, ports: [{ port: 80 }] };
  return { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { ...common, ...spec } };
}

interface PodOptions {
  image?: string;
  /** What the simulated node should make of the pods. */
  simulate?: string;
}

export function podTemplate(name: string, { image = "app:1", simulate }: PodOptions = {}): Fields {
  const annotations = simulate && { annotations: { "sandbox.keelson.dev/simulate": simulate } };
  return {
    metadata: { labels: { app: name }, ...annotations },
    spec: { containers: [{ name: "main", image }] },
  };
}

export function deployment(
  name: string,
  options: PodOptions & { replicas?: number } = {},
): Manifest {
  const selector = { matchLabels: { app: name } };
  const spec = { replicas: options.replicas ?? 1, selector, template: podTemplate(name, options) };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec };
}

export function job(name: string, options: PodOptions = {}): Manifest {
  const template = podTemplate(name, options);
  template.spec.restartPolicy = "Never";
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name },
    spec: { backoffLimit: 0, template },
  };
}

/** A namespaced kind that accepts any field, served as `<group>/v1`. */
export function crd(kind: string, group = "example.com", version: Fields = {}): Manifest {
  const plural = `${kind.toLowerCase()}s`;
  const schema = {
    openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema, ...version }],
    },
  };
}

/** ConfigMaps, Secrets, headless Services and Deployments in equal numbers. */
export function smallObjects(count: number): Manifest[] {
  const builders = [configMap, secret, service, deployment];
  return Array.from({ length: count }, (_, i) => builders[i % 4]!(`item-${Math.floor(i / 4)}`));
}

export function actions({ results }: Report): string[] {
  return results.map((result) => result.action);
}

/** The error of a write that must fall short. */
export async function failureOf(write: Promise<unknown>): Promise<ReportError> {
  const error = await write.then(() => assert.fail("It succeeded"), (error) => error);
  if (error instanceof ReportError) return error;
  throw error;
}
