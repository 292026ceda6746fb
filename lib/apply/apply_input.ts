// What `apply` and `release` share: from a checked input to a plan, its execution and a report.
import { throwIfProblems } from "../core/errors.ts";
import { toArray } from "../core/json.ts";
import type { Manifest } from "../core/object.ts";
import { type ApplyReport, ReportError } from "../core/result.ts";
import { blankFileProblems } from "../manifests/blank_files.ts";
import { blankValues } from "../merge/blank_values.ts";
import { ReadAhead } from "../run/read_ahead.ts";
import { Overrides } from "../wait/overrides.ts";
import { execute } from "./execute/execute.ts";
import type { Execution, Writing } from "./execute/execution.ts";
import { isHookSetting, runsOn } from "./input/annotations.ts";
import { isJob } from "./input/kinds.ts";
import { missingNamespaces } from "./input/namespaces.ts";
import type { ApplyRun } from "./input/options.ts";
import { type ManifestTask, readInput } from "./input/read_input.ts";
import type { SetPlace } from "./input/set_name.ts";
import { attachJournal, isWritten, type Journal } from "./journal/journal.ts";
import type { RecordedTask } from "./journal/recorder.ts";
import { planApply } from "./plan/plan_apply.ts";
import type { SetChange, SetMember } from "./set/apply_set.ts";
import { rolls, Settings } from "./write/settings.ts";

export interface CheckedInput {
  /** Every object that was given, hooks too. */
  tasks: ManifestTask[];
  overrides?: Overrides;
}

/** What a release adds to an apply. */
export interface ReleaseParts {
  /** The Lease that it holds. */
  lock: SetPlace;
  /** Written last, group by group, and reverted with the rest. */
  afterwards: ManifestTask[][];
  /** The objects of the last revision, if this one differs. */
  previous?: Manifest[];
  /** Whether a hook's ConfigMap or Secret is not as in that revision. */
  hasNewHookSettings?: boolean;
  /** If it takes over from Helm, the objects that Helm deployed. */
  helmMembers?: SetMember[];
}

/** Finds every problem in the input, and writes nothing. */
export async function checkInput(
  { cluster, options }: ApplyRun,
  objects: Manifest | readonly Manifest[],
): Promise<CheckedInput> {
  const given = toArray(objects);
  const { tasks, problems } = await readInput(cluster, given, {
    ...options,
    occasions: ["install", "upgrade"],
  });
  const overrides = options.wait === "deleted" ? undefined : new Overrides(options.readyWhen);
  throwIfProblems([
    ...options.prune === undefined ? [] : blankFileProblems(given),
    ...problems,
    ...tasks.flatMap(({ manifest, origin, ref }) =>
      blankValues(manifest, origin).map((fault) => ({
        ...origin,
        message: `${ref.kind} ${ref.name}: ${fault}`,
      }))
    ),
    ...options.wait && await overrides?.check(tasks.filter((task) => !task.skipped)) || [],
  ]);
  return { tasks, overrides };
}

export async function applyInput(
  run: ApplyRun,
  { tasks, overrides }: CheckedInput,
  release?: ReleaseParts,
): Promise<ApplyReport> {
  const { cluster, options } = run;
  const { atomic = false, dryRun, prune } = options;
  const ordinary = tasks.filter((task) => !task.hook);
  const hooks = tasks.filter((task) => task.hook && !task.skipped);
  const lists = await ReadAhead.start(cluster, ordinary.filter(isServed), options);
  const { set, change } = prune === undefined
    ? {}
    : await (await import("./set/join_set.ts")).joinSet(
      run,
      prune,
      tasks,
      lists,
      release?.helmMembers,
    );
  const namespaces = options.createNamespace
    ? await missingNamespaces(run, [...ordinary, ...hooks], set?.place.namespace)
    : [];
  const input = [...namespaces, ...ordinary];
  const isRelease = release !== undefined;
  const early = hooks.filter(({ manifest, hook }) =>
    isHookSetting(manifest) && hook?.events.includes("pre-upgrade")
  );
  const settings = new Settings(
    [...early, ...input],
    lists,
    (task) => atomic && (rolls(task) || (isRelease && isJob(task.ref))),
    // After a kill, the marks already tell what is new.
    set?.progress.pending ? [] : release?.previous,
  );
  const execution: Execution & Writing = {
    run,
    input,
    hooks,
    lists,
    settings,
    overrides,
    set,
    dropped: change?.dropped,
    isRelease,
  };
  const occasion = isRelease || hooks.length > 0 || set?.progress.pending === "install"
    ? await (await import("./execute/occasion.ts")).occasionOf(
      execution,
      change,
      release?.hasNewHookSettings,
    )
    : undefined;
  const afterwards = release?.afterwards ?? [];
  const steps = planApply({ objects: input, set: change, hooks, occasion, afterwards }, options);

  let journal: Journal | undefined;
  const readJournal = (): Journal => journal ??= journalFrom(execution, change, release);
  const carryOut = async (): Promise<ApplyReport> => {
    run.plan([...namespaces, ...tasks, ...afterwards.flat()]);
    const idle = tasks.filter(({ hook, skipped }) =>
      hook && (skipped || !occasion || !runsOn(hook, occasion))
    );
    // A release runs these at another time, so leaving them out now is no news.
    await run.handle(
      idle,
      ({ skipped = "", hook }) =>
        Promise.resolve({
          skipped: isRelease && runsOn(hook, "install", "upgrade", "delete") ? "" : skipped,
        }),
    );
    await execute(execution, steps);
    try {
      return attachJournal(run.finish(), readJournal());
    } catch (error) {
      if (error instanceof ReportError) attachJournal(error.report, readJournal());
      throw error;
    }
  };
  if (!atomic || dryRun) return await carryOut();
  const { atomically, checkRevertible } = await import("./atomic.ts");
  await checkRevertible(execution, isRelease && !occasion ? [] : input, afterwards.flat());
  return await atomically(cluster, options, carryOut, readJournal);
}

function isServed({ crd, unknownKind }: ManifestTask): boolean {
  return crd !== "unserved" && !unknownKind;
}

function journalFrom(
  { run, input, hooks = [], leftovers = [] }: Execution,
  set?: SetChange,
  release?: ReleaseParts,
): Journal {
  const hasEntry = ({ entry }: RecordedTask): boolean => entry !== undefined && isWritten(entry);
  const tasks: RecordedTask[] = [
    ...hooks,
    ...input,
    ...leftovers,
    ...release?.afterwards.flat() ?? [],
  ];
  return {
    server: run.cluster.server,
    manager: run.options.fieldManager,
    entries: tasks.filter(hasEntry).flatMap(({ entry }) => entry ?? []),
    untouched: input.filter((task) => task.object && !hasEntry(task))
      .map(({ scope, ref, object }) => ({ scope, ref, object })),
    ...!run.options.dryRun && { set, lock: release?.lock },
  };
}
