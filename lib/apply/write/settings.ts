// New settings reach the pods through marks. The write that changes a ConfigMap or Secret marks it
// with the version that it replaces, and each pod template lists the marks of what it uses. So a
// kill between the two writes leaves a difference for the next run, and no mark tells of a value.
import { readObject } from "../../cluster/read.ts";
import { jsonEqual, overlay } from "../../core/json.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";
import { needsOf, podSpecOf } from "../../core/pod_needs.ts";
import { groupKindOf, identityOf, type ObjectRef, refOf } from "../../core/ref.ts";
import { isSecretOrConfigMap } from "../../core/unset_values.ts";
import { cleanManifest } from "../../merge/clean_manifest.ts";
import { parseLastApplied } from "../../merge/last_applied.ts";
import type { ReadAhead } from "../../run/read_ahead.ts";
import { isHookSetting, JOB_VERSION, reloadsItself, runsOn } from "../input/annotations.ts";
import type { ApplyRun } from "../input/options.ts";
import type { ManifestTask } from "../input/read_input.ts";

const MARK = "keelson.dev/changed";
const MARKS = "keelson.dev/settings";
const ROLLING =
  /^((Deployment|StatefulSet|DaemonSet)\.apps|Rollout\.argoproj\.io|DeploymentConfig\.apps\.openshift\.io)$/;

export class Settings {
  readonly #lists: ReadAhead;
  readonly #settings = new Map<string, ManifestTask>();
  /** By setting, the workloads that follow it. */
  readonly #users = new Map<string, ManifestTask[]>();
  readonly #released: Map<string, Manifest>;
  readonly #followers = new Set<ManifestTask>();

  /**
   * Only the workloads that `follows` picks get new marks. A setting that differs from the one last
   * `released` is new to its pods, even if someone has already written it by hand.
   */
  constructor(
    input: readonly ManifestTask[],
    lists: ReadAhead,
    follows: (task: ManifestTask) => boolean,
    released: readonly Manifest[] = [],
  ) {
    this.#lists = lists;
    this.#released = new Map(released.map((object) => [keyOf(refOf(object)), object]));
    for (const task of input) {
      if (isSecretOrConfigMap(task.ref)) this.#settings.set(keyOf(task.ref), task);
      else if (follows(task) && !reloadsItself(task.manifest)) {
        this.#followers.add(task);
        for (const key of usedBy(task)) {
          if (!this.#users.get(key)?.push(task)) this.#users.set(key, [task]);
        }
      }
    }
  }

  /** The manifest to write over `live`. `preview` gives what it would leave with no new mark. */
  async marked(
    task: ManifestTask,
    manifest: Manifest,
    live: KubeObject | undefined,
    preview: (manifest: Manifest) => Promise<KubeObject | undefined>,
  ): Promise<Manifest> {
    if (rolls(task) && podSpecOf(manifest)) {
      const marks = await this.marksOf(task, live?.spec.template?.metadata?.annotations?.[MARKS]);
      const template = { metadata: { annotations: { [MARKS]: marks } } };
      return marks ? overlay(manifest, { spec: { template } }) : manifest;
    }
    // The version of a release's Job is no difference for a plain apply.
    const version = live?.metadata.annotations?.[JOB_VERSION];
    if (version) {
      return overlay(manifest, { metadata: { annotations: { [JOB_VERSION]: version } } });
    }
    if (!isSecretOrConfigMap(task.ref)) return manifest;
    const withMark = (mark?: string): Manifest =>
      mark ? overlay(manifest, { metadata: { annotations: { [MARK]: mark } } }) : manifest;
    const users = this.#users.get(keyOf(task.ref)) ?? [];
    if (!live) {
      // Pods that run without it, or with one that has since been deleted, need it too.
      const running = (await this.#lists.peekAll(users)).find(Boolean);
      return withMark(running?.metadata.resourceVersion);
    }
    const mark = live.metadata.annotations?.[MARK];
    if (!mark && users.length === 0) return manifest;
    const next = await preview(withMark(mark));
    const released = this.#released.get(keyOf(task.ref));
    // A hook can be written twice, and is new only the first time.
    const isNew = released && !task.written && !hasSameData(released, cleanManifest(manifest));
    const isSame = !isNew && next && hasSameData(live, next);
    return withMark(isSame ? mark : live.metadata.resourceVersion);
  }

  /** As `ConfigMap/a=12,Secret/b=34`. A setting that is not in the input keeps its `earlier` mark. */
  async marksOf(workload: ManifestTask, earlier = ""): Promise<string> {
    if (!this.#followers.has(workload)) return earlier;
    const marks: string[] = [];
    for (const key of usedBy(workload)) {
      const start = `${key.slice(key.indexOf("/") + 1)}=`;
      const setting = this.#settings.get(key);
      const state = setting && (setting.written ?? await this.#lists.peek(setting));
      const mark = setting
        ? state?.metadata.annotations?.[MARK]
        : earlier.split(",").find((one) => one.startsWith(start))?.slice(start.length);
      if (mark) marks.push(start + mark);
    }
    return marks.join(",");
  }
}

/** Whether a change to its pod template replaces its pods. */
export function rolls({ ref }: ManifestTask): boolean {
  return ROLLING.test(groupKindOf(ref));
}

/**
 * Whether a hook is a setting that the cluster lacks or has otherwise. It goes by what was applied,
 * since a hook's Job may have filled in a placeholder.
 */
export async function hookSettingDiffers(
  { cluster, options }: Pick<ApplyRun, "cluster" | "options">,
  { scope, ref, manifest, hook }: ManifestTask,
  all: readonly ManifestTask[],
): Promise<boolean> {
  const isOrdinary = (one: ManifestTask): boolean =>
    !one.hook && identityOf(one.ref) === identityOf(ref);
  if (!isHookSetting(manifest) || all.some(isOrdinary)) return false;
  const live = await readObject(cluster, scope, options);
  if (!live) return runsOn(hook, "install") && !manifest.metadata?.generateName;
  const applied = cleanManifest(parseLastApplied(live) ?? live);
  return !hasSameData(applied, cleanManifest(manifest)) ||
    !jsonEqual(applied.metadata?.labels ?? {}, manifest.metadata?.labels ?? {});
}

function hasSameData(a: Manifest, b: Manifest): boolean {
  return ["data", "binaryData"].every((part) => jsonEqual(a[part] ?? {}, b[part] ?? {}));
}

export function reads(workload: ManifestTask, setting: ManifestTask): boolean {
  return usedBy(workload).includes(keyOf(setting.ref));
}

function usedBy({ ref: { namespace }, manifest }: ManifestTask): string[] {
  const settings = needsOf(podSpecOf(manifest)).filter((need) => need.isSetting);
  return [...new Set(settings.map((need) => keyOf({ ...need, namespace })))].sort();
}

function keyOf({ namespace, kind, name }: Omit<ObjectRef, "apiVersion">): string {
  return `${namespace}/${kind}/${name}`;
}
