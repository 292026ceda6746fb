// Writes that the server would accept, although they lose data or a newer value.
import { KeelsonError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { diffObjects } from "../../merge/diff.ts";
import { deletesScaledClaims } from "../input/data_kinds.ts";
import type { Write } from "./strategies.ts";

/** What the write would leave. It costs a dry run, unless nothing would be sent. */
export type Preview = () => Promise<KubeObject>;

/** `wasRead` says that this process read the manifest from this very place. */
export async function refuseStale(
  { manifest, live }: Write,
  wasRead: boolean,
  preview: Preview,
): Promise<void> {
  const { uid, resourceVersion, generation } = manifest.metadata ?? {};
  if (!live || !uid) return;
  const isSame = uid === live.metadata.uid;
  // Any other uid comes from a backup or another cluster, and says nothing of this object.
  const isSuspect = isSame
    ? resourceVersion && resourceVersion !== live.metadata.resourceVersion
    : wasRead;
  const diff = isSuspect && diffObjects(live, await preview());
  if (!diff) return;
  // A new status also makes a new version, but then no write of the spec can have been missed.
  const isSpecCurrent = isSame && generation && generation === live.metadata.generation;
  if (isSpecCurrent && !diff.after?.metadata) return;
  throw new KeelsonError(
    `It has ${isSame ? "changed" : "been replaced"} since this copy was read, so applying it ` +
      "could undo another writer's work: read it again, or use update. To write it anyway, " +
      "remove metadata.uid",
  );
}

export async function refuseLosingClaims(write: Write, preview: Preview): Promise<void> {
  const { manifest, live, options } = write;
  if (!live || ![live, manifest].some(deletesScaledClaims)) return;
  await checkScaleDown(live, await preview(), options.allowDataLoss);
}

/** Throws if a StatefulSet would lose claims. Only one that may do so pays for loading the guard. */
export async function checkScaleDown(
  live: KubeObject,
  next: KubeObject,
  allowed?: readonly string[],
): Promise<void> {
  if (!deletesScaledClaims(next)) return;
  const { claimsAtRisk } = await import("../guards/in_use.ts");
  const risk = claimsAtRisk(live, next, allowed);
  if (risk) throw new KeelsonError(risk);
}
