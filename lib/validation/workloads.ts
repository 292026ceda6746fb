// Rules that the server has only in code, for the mistakes that people make most.

import { getOwn } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import type { Path } from "../core/paths.ts";
import { compareQuantities } from "../core/quantity.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Findings } from "./findings.ts";

type Check = (struct: Fields, path: Path, findings: Findings) => void;

/** Where the server takes zero for absent, `least` is 0. */
const ports = (least: Record<string, number>): Check => (struct, path, findings) => {
  for (const key in least) {
    if (typeof struct[key] !== "number" || (struct[key] >= least[key]! && struct[key] < 65536)) {
      continue;
    }
    findings.invalid([...path, key], "Expected a port from 1 to 65535");
  }
};

const checkContainer: Check = ({ image, resources }, path, findings) => {
  if (!image) findings.missing([...path, "image"]);
  for (const [name, request] of Object.entries(resources?.requests ?? {})) {
    const limit = getOwn(resources.limits, name);
    if (compareQuantities(`${request}`.trim(), limit === null ? 0 : limit) !== 1) continue;
    findings.invalid([...path, "resources", "requests", name], "Expected at most its limit");
  }
};

function checkMounts(pod: Fields, path: Path, findings: Findings, claims?: Fields[]): void {
  const volumes = [...pod?.volumes ?? [], ...(claims ?? []).map((claim) => claim?.metadata)];
  const names = volumes.flatMap((volume) => volume?.name ?? []);
  for (const group of ["initContainers", "containers"]) {
    pod?.[group]?.forEach((container: Fields, index: number) => {
      container.volumeMounts?.forEach(({ name }: Fields, mount: number) => {
        if (names.includes(name)) return;
        const message = `Expected the name of one of the pod's volumes${didYouMean(name, names)}`;
        findings.invalid([...path, group, index, "volumeMounts", mount, "name"], message);
      });
    });
  }
}

const template = (...policies: string[]): Check => (spec, path, findings) => {
  const [pod, podPath] = [spec.template?.spec, [...path, "template", "spec"]];
  checkMounts(pod, podPath, findings, spec.volumeClaimTemplates);
  if (policies.length === 0 || policies.includes(pod?.restartPolicy || "Always")) return;
  findings.invalid([...podPath, "restartPolicy"], `Expected ${policies.join(" or ")}`);
};

const checkReplicated: Check = (spec, path, findings) => {
  template("Always")(spec, path, findings);
  const { matchLabels, matchExpressions } = spec.selector ?? {};
  const terms: Fields[] = Object.entries(matchLabels ?? {})
    .map(([key, value]) => ({ key, operator: "In", values: [value ?? ""] }))
    .concat(matchExpressions ?? []);
  if (terms.length === 0) findings.missing([...path, "selector", "matchLabels"]);
  const labels = spec.template?.metadata?.labels ?? {};
  for (const { key, operator, values } of terms) {
    const isListed = !operator.endsWith("In") || values?.includes(getOwn(labels, key) ?? "");
    if (Boolean(Object.hasOwn(labels, key) && isListed) !== operator.includes("Not")) continue;
    const message = "Expected the labels of the template to match the selector";
    findings.invalid([...path, "template", "metadata", "labels", key], message);
  }
};

/** By the last part of a definition's name. Each may rely on types and on required fields. */
export const CODED_RULES: Record<string, Check> = {
  Container: checkContainer,
  Pod: ({ spec }, path, findings) => checkMounts(spec, [...path, "spec"], findings),
  PodTemplate: template(),
  DaemonSetSpec: checkReplicated,
  DeploymentSpec: checkReplicated,
  ReplicaSetSpec: checkReplicated,
  StatefulSetSpec: checkReplicated,
  ReplicationControllerSpec(spec, path, findings): void {
    const matchLabels = { ...spec.template?.metadata?.labels, ...spec.selector };
    checkReplicated({ ...spec, selector: { matchLabels } }, path, findings);
  },
  JobSpec: template("Never", "OnFailure"),
  ContainerPort: ports({ containerPort: 1, hostPort: 0 }),
  GRPCAction: ports({ port: 1 }),
  HTTPGetAction: ports({ port: 1 }),
  TCPSocketAction: ports({ port: 1 }),
  NetworkPolicyPort: ports({ port: 1, endPort: 1 }),
  ServiceBackendPort: ports({ number: 0 }),
  ServicePort: ports({ port: 1, targetPort: 0, nodePort: 0 }),
};
