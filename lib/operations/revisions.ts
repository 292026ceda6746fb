import { resolveKind } from "../cluster/discovery.ts";
import { readList } from "../cluster/read.ts";
import { KeelsonError } from "../core/errors.ts";
import { jsonEqual, without } from "../core/json.ts";
import type { Fields, KubeObject } from "../core/object.ts";
import { formatRef, refOf } from "../core/ref.ts";
import { selectorFieldText } from "../core/selector.ts";
import type { Run } from "../run/run.ts";

/** One entry in a workload's history. */
export interface Revision {
  number: number;
  /** The numbers that a Deployment's revision had before it was rolled back to. */
  formerNumbers?: number[];
  template: Fields;
  /** A Deployment's annotations at the time. */
  annotations?: Record<string, string>;
}

const REVISION = "deployment.kubernetes.io/revision";

/** The revision with that number or, for 0, the one before the workload's present template. */
export async function findRevision(
  run: Run,
  workload: KubeObject,
  number: number,
): Promise<Revision> {
  const history = await readHistory(run, workload);
  const found = number === 0
    ? previousOf(workload, history)
    : history.find((revision) =>
      [revision.number, ...revision.formerNumbers ?? []].includes(number)
    );
  if (found) return found;
  const kept = history.map((revision) => revision.number).reverse().join(", ") || "none";
  throw new KeelsonError(
    `Cannot roll back ${formatRef(refOf(workload))}: it has no ` +
      `${number === 0 ? "earlier revision" : `revision ${number}`} (revisions kept: ${kept})`,
  );
}

export function hasTemplate(workload: KubeObject, template: Fields): boolean {
  return jsonEqual(bare(workload.spec.template), bare(template));
}

/** By template, since the controller may not have recorded the latest change yet. */
function previousOf(workload: KubeObject, history: readonly Revision[]): Revision | undefined {
  const others = history.filter(({ template }) => !hasTemplate(workload, template));
  // A ControllerRevision lacks the defaults of later Kubernetes versions, so it may never match.
  const isNewestCurrent = others.length === history.length && workload.kind !== "Deployment" &&
    workload.status?.observedGeneration === workload.metadata.generation;
  return others[isNewestCurrent ? 1 : 0];
}

/** Newest first. */
async function readHistory({ cluster, options }: Run, workload: KubeObject): Promise<Revision[]> {
  const { namespace, uid } = workload.metadata;
  const isDeployment = workload.kind === "Deployment";
  const kind = isDeployment ? "ReplicaSet" : "ControllerRevision";
  const resource = await resolveKind(cluster, { apiVersion: "apps/v1", kind }, options);
  const labelSelector = selectorFieldText(workload.spec.selector);
  const { items } = await readList(cluster, { resource, namespace, labelSelector }, options);
  return items
    .filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid))
    .map(isDeployment ? fromReplicaSet : fromControllerRevision)
    .filter(({ number }) => number > 0)
    .sort((a, b) => b.number - a.number);
}

function fromReplicaSet({ metadata: { annotations = {} }, spec }: KubeObject): Revision {
  const { metadata } = spec.template;
  const labels = without(metadata.labels, ["pod-template-hash"]);
  const number = Number(annotations[REVISION]);
  const formerNumbers = annotations[`${REVISION}-history`]?.split(",").map(Number);
  const template = { ...spec.template, metadata: { ...metadata, labels } };
  return { number, formerNumbers, template, annotations };
}

function fromControllerRevision({ revision, data }: KubeObject): Revision {
  return { number: revision, template: data.spec.template };
}

function bare(template: Fields): Fields {
  const metadata = without(template.metadata ?? {}, ["creationTimestamp"]);
  return { metadata, spec: template.spec };
}
