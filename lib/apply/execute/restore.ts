// Gives one object the state that it had before a run, whether the run changed or deleted it.
import { isUnserved, readObject } from "../../cluster/read.ts";
import { collectionPath } from "../../cluster/resource.ts";
import { type PatchRequest, sendPatch, writeRequest, type Written } from "../../cluster/write.ts";
import { Deadline } from "../../core/deadline.ts";
import { hasStatus } from "../../core/errors.ts";
import { getOwn, jsonEqual } from "../../core/json.ts";
import type { Fields, KubeObject, Manifest } from "../../core/object.ts";
import { readAndWrite } from "../../run/conflicts.ts";
import { deleteObject } from "../../run/delete.ts";
import type { Outcome } from "../../run/run.ts";
import { waitAll } from "../../wait/wait_all.ts";
import { dataLostWith } from "../guards/owners.ts";
import { claimsAtRisk } from "../guards/in_use.ts";
import { CRD } from "../input/kinds.ts";
import type { ApplyRun } from "../input/options.ts";
import { followRevival, settle } from "../journal/evidence.ts";
import { undoChange } from "../journal/inverse.ts";
import type { Reversal } from "../journal/journal.ts";
import { earlierOwners, fenceOwners, foreignFields, isRevived } from "../journal/owners.ts";
import { caveatsOfReviving, hasHadItsRun, revivalOf } from "../journal/revival.ts";
import type { Execution, Undoing } from "./execution.ts";

export function restoreObjects({ run, undoing }: Execution, objects: Reversal[]): Promise<void> {
  return run.handle(objects, (task) => new Restorer(run, task, undoing as Undoing).restore());
}

class Restorer {
  readonly #run: ApplyRun;
  readonly #task: Reversal;
  readonly #undoing: Undoing;
  readonly #warnings = new Set<string>();

  constructor(run: ApplyRun, task: Reversal, undoing: Undoing) {
    this.#run = run;
    this.#task = task;
    this.#undoing = undoing;
  }

  get #before(): KubeObject {
    return this.#task.entry.before as KubeObject;
  }

  async restore(): Promise<Outcome> {
    const { cluster, options } = this.#run;
    const { scope, entry } = this.#task;
    // A CRD that has just come back is served a moment later. In a dry run it is not back at all.
    const awaitsKind = (error: unknown): boolean => isUnserved(error) && this.#isAnyDeleted(CRD);
    const read = (): Promise<KubeObject | undefined> =>
      readObject(cluster, scope, options)
        .catch((error) => options.dryRun && awaitsKind(error) ? undefined : Promise.reject(error));
    const write = async (live?: KubeObject): Promise<Outcome> => {
      const isGoing = entry.deleted && !entry.undone && live?.metadata.deletionTimestamp;
      const { before } = this.#task.found ??= { before: isGoing ? undefined : live };
      const outcome = await this.#step(live);
      if (outcome.skipped !== undefined) return { ...outcome, object: live };
      entry.undone ||= !options.dryRun;
      const isNew = before?.metadata.uid !== outcome.after?.metadata.uid;
      const warnings = [...this.#warnings];
      return { before, after: outcome.after, warnings, action: isNew ? "replaced" : "updated" };
    };
    const rules = [{ matches: awaitsKind, attempts: 40, delayMs: () => 250 }];
    return await readAndWrite({ name: scope.name, read, write, rules, signal: options.signal });
  }

  async #step(live: KubeObject | undefined): Promise<Outcome> {
    const { entry } = this.#task;
    if (entry.undone) return { after: live };
    settle(entry, live, this.#task.manager);
    followRevival(entry, live);
    const { after, deleted, revival, revivedAs } = entry;
    const { uid, deletionTimestamp } = live?.metadata ?? {};
    if (live && uid === this.#before.metadata.uid) {
      if (!deleted || !deletionTimestamp) return { after: await this.#update(live) };
    } else if (!deleted) {
      return { skipped: `Another writer has ${live ? "replaced" : "deleted"} it since` };
    } else if (live && uid === after?.metadata.uid) {
      const skipped = await this.#deleteSuccessor(live, after as KubeObject);
      if (skipped) return { skipped };
    } else if (live) {
      if (!revival || (uid !== revivedAs && !isRevived(live))) {
        return { skipped: "Another writer has created it again since" };
      }
      return { after: await this.#adopt(live) };
    } else if (revivedAs || (after && !revival)) {
      return { skipped: "Another writer has deleted it since" };
    }
    if (live) await this.#untilGone(live);
    if (hasHadItsRun(this.#before)) {
      this.#warnings.add("The earlier one is not brought back, since it would run again");
      return {};
    }
    return { after: await this.#create(live) };
  }

  async #update(live: KubeObject): Promise<KubeObject> {
    const { after, unanswered } = this.#task.entry;
    if (unanswered && !this.#run.options.dryRun) {
      // The write that had no answer is bound to this version, so a new one keeps it out for good.
      live = await this.#setOwners(live, fenceOwners(live));
    }
    if (!after) return await this.#handBack(live, this.#before);
    const steps = stepsBetween(live, this.#undo(after, live));
    if (steps.length > 0) {
      const { resourceVersion: value } = live.metadata;
      // Unlike a merge patch, this can put back a null that a custom resource stored.
      const body = [{ op: "replace", path: "/metadata/resourceVersion", value }, ...steps];
      live = await this.#patch({ type: "json", body, live });
    }
    return await this.#handBack(live, after);
  }

  #undo(after: KubeObject, live: KubeObject): KubeObject {
    const foreign = this.#task.entry.mixed ? foreignFields(after, this.#task.manager) : [];
    const { object, collisions } = undoChange({ before: this.#before, after, live }, foreign);
    if (collisions.length > 0) {
      this.#warnings.add(`Not reverted, as another writer changed it: ${collisions.join(", ")}`);
    }
    const risk = claimsAtRisk(live, object, this.#run.options.allowDataLoss);
    if (!risk) return object;
    this.#warnings.add(`Left at its present size. ${risk}`);
    const { replicas, ordinals } = live.spec;
    return { ...object, spec: { ...object.spec, replicas, ordinals } };
  }

  /** Deletes what the run created in its place. Gives the reason if that has to stay. */
  async #deleteSuccessor(live: KubeObject, after: KubeObject): Promise<string | undefined> {
    const { cluster, options } = this.#run;
    const { scope, entry } = this.#task;
    if (live.metadata.deletionTimestamp) {
      return entry.revival ? undefined : "Another writer has deleted it since";
    }
    const risk = await dataLostWith(live, this.#run);
    if (risk) return risk;
    const revival = revivalOf(this.#undo(after, live), this.#undoing.newUids);
    // The server validates and admits an object before it finds the name taken.
    if (!hasHadItsRun(this.#before)) {
      await this.#post(revival, true).catch((error) =>
        hasStatus(error, 409) || Promise.reject(error)
      );
    }
    if (options.dryRun) return;
    entry.revival = revival;
    await deleteObject(cluster, scope, live, options);
  }

  async #untilGone(live: KubeObject): Promise<void> {
    const { cluster, options } = this.#run;
    if (options.dryRun) return;
    using patience = new Deadline(this.#undoing.patienceMs, options.signal);
    const waiting = { for: "deleted", signal: patience.signal, onEvent: options.onEvent } as const;
    const [gone] = await waitAll(cluster, [{ scope: this.#task.scope, earlier: live }], waiting);
    if (gone?.error) throw gone.error;
  }

  async #create(namesake: KubeObject | undefined): Promise<KubeObject> {
    const { entry } = this.#task;
    const body = entry.revival ?? revivalOf(this.#before, this.#undoing.newUids);
    if (!this.#run.options.dryRun) {
      entry.revival = body;
      return await this.#adopt((await this.#post(body)).body);
    }
    this.#warnOfCaveats();
    // The server cannot show it while its name is taken, or its namespace or kind is missing.
    if (namesake) return body as KubeObject;
    return await this.#post(body).then(({ body }) => body, (error) => {
      if (hasStatus(error, 403, 404) && this.#isAnyDeleted("Namespace", CRD)) {
        return body as KubeObject;
      }
      throw error;
    });
  }

  #adopt(revived: KubeObject): Promise<KubeObject> {
    this.#task.entry.revivedAs = revived.metadata.uid;
    this.#undoing.newUids.set(this.#before.metadata.uid, revived.metadata.uid);
    this.#warnOfCaveats();
    return this.#handBack(revived, this.#before);
  }

  #warnOfCaveats(): void {
    for (const caveat of caveatsOfReviving(this.#before)) this.#warnings.add(caveat);
  }

  #isAnyDeleted(...groupKinds: string[]): boolean {
    return groupKinds.some((kind) => this.#undoing.deletedKinds.has(kind));
  }

  /** The server gives every field that a write changes to its writer, so this takes a second one. */
  async #handBack(live: KubeObject, after: KubeObject): Promise<KubeObject> {
    const owners = earlierOwners(this.#before, after, live);
    return owners && !this.#run.options.dryRun ? await this.#setOwners(live, owners) : live;
  }

  #setOwners(live: KubeObject, managedFields: Fields[]): Promise<KubeObject> {
    const metadata = { resourceVersion: live.metadata.resourceVersion, managedFields };
    return this.#patch({ type: "merge", body: { metadata }, live });
  }

  async #patch(request: PatchRequest): Promise<KubeObject> {
    const { cluster, options } = this.#run;
    const { body, warnings } = await sendPatch(cluster, this.#task.scope, request, options);
    for (const warning of warnings) this.#warnings.add(warning);
    return body;
  }

  #post(body: Manifest, dryRun = this.#run.options.dryRun): Promise<Written> {
    const { cluster, options } = this.#run;
    const request = writeRequest({ ...options, dryRun }, this.#before);
    return cluster.request(collectionPath(this.#task.scope), { ...request, method: "POST", body });
  }
}

/** A JSON patch that sets whole members, so that it applies whatever has happened inside them. */
function stepsBetween(from: Fields, to: Fields, parent = ""): Fields[] {
  return Object.keys({ ...from, ...to }).flatMap((name) => {
    const path = `${parent}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
    const value = getOwn(to, name);
    if (jsonEqual(getOwn(from, name), value)) return [];
    if (path === "/metadata") return stepsBetween(from.metadata, value, path);
    // Removing what a rival has just removed would be an error, and not the conflict that it is.
    if (value === undefined) return [{ op: "add", path, value: {} }, { op: "remove", path }];
    return [{ op: "add", path, value }];
  });
}
