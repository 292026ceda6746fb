import { type Change, resultOf } from "../../cluster/write.ts";
import { ApiError, hasStatus, KeelsonError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { withAssigned } from "../../merge/assigned.ts";
import { readLastApplied } from "../../merge/last_applied.ts";
import { alreadyMatches } from "../../merge/matches.ts";
import { waitAll } from "../../wait/wait_all.ts";
import { rewrite } from "../../run/conflicts.ts";
import { dataAtRisk } from "../input/data_kinds.ts";
import { requiredBy } from "../guards/in_use.ts";
import { dataLostWith } from "../guards/owners.ts";
import { formatRef } from "../../core/ref.ts";
import { deleteObject } from "../../run/delete.ts";
import { predict } from "./dry_run.ts";
import { respectingSet } from "../set/membership.ts";
import type { Task } from "../../run/run.ts";
import { type Answer, create, STRATEGIES, wholeObject, type Write } from "./strategies.ts";

type Update = Write & { live: KubeObject };

// Each kind words it in its own way.
const IMMUTABLE =
  /immutable|(may not|cannot|can not) (change|be (changed|modified|updated))|updates to .* are forbidden/i;

/** Answers a refused update: with a new object if that is asked for and safe, or with advice. */
export async function recreateIfImmutable(
  refusal: ApiError,
  write: Update,
  task: Task,
  inputs: readonly { manifest: Manifest }[],
): Promise<Change> {
  const { live, options } = write;
  const fields = immutableFields(refusal, write);
  if (fields.length === 0) throw refusal;
  const refuse = (advice: string): ApiError =>
    new ApiError(`Cannot change ${fields.join(", ")} in place. ${advice}`, refusal, {
      cause: refusal,
    });
  if (!options.recreate) {
    // After an escaped line feed, the server may go on with a long diff.
    const [said] = refusal.message.split("\\n");
    throw refuse(`Undo the change, or use the option recreate. ${said}`);
  }
  // The claim would linger for as long as its pods, and take its data along long after this run.
  const user = live.kind === "PersistentVolumeClaim" &&
    inputs.find(({ manifest }) =>
      manifest.metadata?.namespace === live.metadata.namespace &&
      manifest.spec?.replicas !== 0 &&
      requiredBy(manifest).some(({ kind, name }) =>
        kind === live.kind && name === live.metadata.name
      )
    );
  const risk = await dataLostWith(live, write) ??
    (user && `${formatRef(user.manifest)} still needs it: give the new claim another name`);
  if (risk) throw refuse(risk);

  // The server validates and admits an object before it finds the name taken.
  await create({ ...write, options: { ...options, dryRun: true } }, wholeObject(write.manifest))
    .catch((error) => {
      if (hasStatus(error, 409) && error.reason === "AlreadyExists") return;
      if (!(error instanceof ApiError)) throw error;
      throw refuse(
        `It was left as it is, since the server would refuse the new one: ${error.message}`,
      );
    });
  const warnings = [`Re-created, to change ${fields.join(", ")}`];
  if (options.dryRun) {
    // The server cannot show the new object while the old one has its name.
    return { before: live, after: predict(live, write.manifest), warnings, action: "replaced" };
  }
  const answer = await replace(write, task);
  warnings.push(...answer.warnings);
  return { before: live, after: answer.body, warnings, action: "replaced" };
}

async function replace(write: Update, task: Task): Promise<Answer> {
  const { cluster, scope, live, manifest, options } = write;
  const spare = (now: KubeObject): string | undefined => {
    respectingSet(manifest, now);
    return dataAtRisk(now, options.allowDataLoss);
  };
  const { skipped } = await deleteObject(cluster, scope, live, options, spare);
  if (skipped) throw new KeelsonError(skipped);
  // If the rest fails, the report must still say that something changed.
  task.result = resultOf(task.ref, { before: live });
  const [gone] = await waitAll(cluster, [{ scope, earlier: live }], { ...options, for: "deleted" });
  if (gone?.error) throw gone.error;
  const strategy = STRATEGIES[options.strategy ?? "three-way"];
  const again = (live?: KubeObject): Promise<Answer> =>
    strategy({ ...write, manifest: respectingSet(manifest, live), live });
  try {
    return await rewrite(cluster, scope, options, again, [undefined]);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const message = `It was deleted, but could not be created again: ${error.message}`;
    throw new KeelsonError(message, { cause: error });
  }
}

function immutableFields({ causes }: ApiError, { live, manifest }: Update): string[] {
  const fields = causes.filter(({ message = "" }) => IMMUTABLE.test(message)).flatMap((cause) => {
    if (cause.field !== "spec") return cause.field ?? "a field";
    // Pods, claims and StatefulSets blame all of `spec`, and quote the fields that may change.
    const { apiVersion, kind } = live;
    const spec = withAssigned(manifest, live, "all").spec ?? {};
    const changed = Object.keys(spec).filter((name) =>
      !alreadyMatches(live, { apiVersion, kind, spec: { [name]: spec[name] } })
    );
    const dropped = Object.keys(readLastApplied(live)?.spec ?? {})
      .filter((name) => spec[name] === undefined && live.spec?.[name] !== undefined);
    const differing = [...changed, ...dropped]
      .filter((name) => !cause.message?.includes(`'${name}'`));
    return differing.length > 0 ? differing.map((name) => `spec.${name}`) : "spec";
  });
  return [...new Set(fields)];
}
