import assert from "node:assert/strict";
import { resourceOf } from "../../lib/cluster/definitions.ts";
import type { Fields, KubeObject } from "../../lib/core/object.ts";
import { type InternalGoal, judge } from "../../lib/wait/goal.ts";
import type { ReadinessOptions } from "../../lib/wait/options.ts";
import { Overrides } from "../../lib/wait/overrides.ts";
import { dependsOnRelated, judgeByRelated } from "../../lib/wait/related_rules.ts";
import { Tracker, type WaitItem } from "../../lib/wait/tracker.ts";
import { ready } from "../../lib/wait/verdict.ts";

const JOBS = { resource: resourceOf("batch/v1", "Job", true), namespace: "shop" };
const NAMED = { ...JOBS, name: "a" };
const LEAVING = { deletionTimestamp: "2026-01-01T00:00:00Z" };

/** The uid `a2` belongs to the second Job named `a`. */
function job(uid: string, condition?: string, metadata: Fields = {}): KubeObject {
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { namespace: "shop", name: uid[0]!, uid, generation: 1, ...metadata },
    status: { conditions: condition ? [{ type: condition, status: "True" }] : [] },
  };
}

function track(item: WaitItem, goal: InternalGoal = "ready", overrides?: Overrides) {
  const seen = { events: 0, settled: 0 };
  const tracker = new Tracker(item, {
    goal,
    overrides,
    onEvent: () => seen.events++,
    onSettled: () => seen.settled++,
    onUnmet() {},
  });
  const is = (pattern: RegExp) =>
    assert.match(`${tracker.verdict.state}: ${tracker.verdict.reason}`, pattern);
  return { tracker, seen, is };
}

Deno.test("a tracker of a name waits for it to appear, announces changes only, and settles once", () => {
  const { tracker, seen, is } = track({ scope: NAMED });
  tracker.replace([]);
  is(/^progressing: not found$/);
  tracker.update(job("a1"));
  tracker.update(job("a1"));
  tracker.delete(job("a1"));
  is(/^progressing: deleted during the wait$/);
  tracker.update(job("a2", "Complete"));
  tracker.update(job("a2", "Failed"));
  is(/^ready/);
  assert.deepEqual(seen, { events: 4, settled: 1 });
});

Deno.test("a tracker of an object fails when that one goes, is going or is replaced", () => {
  for (
    const [listed, reason] of [
      [[], /^failed: it was deleted$/],
      [[job("a1", undefined, LEAVING)], /^failed: it is being deleted$/],
      [[job("a2", "Complete")], /^failed: it was replaced/],
    ] as const
  ) {
    const { tracker, is } = track({ scope: NAMED, earlier: job("a1") });
    tracker.replace(listed);
    is(reason);
  }
});

Deno.test("a tracker ignores a state from before the write", () => {
  const { tracker, is } = track({ scope: NAMED, earlier: job("a1", undefined, { generation: 2 }) });
  tracker.replace([job("a1", "Complete")]);
  is(/^progressing: generation 2 was written, the server shows 1$/);
  tracker.update(job("a1", "Complete", { generation: 3 }));
  is(/^ready/);
});

Deno.test("a tracker judges the last state, which only the deletion shows", () => {
  for (const scope of [NAMED, JOBS]) {
    const { tracker, is } = track({ scope });
    tracker.replace([job("a1")]);
    tracker.delete(job("a1", "Complete", LEAVING));
    is(/^ready/);
  }
});

Deno.test("a tracker of a selector needs a match, and all matches at once", () => {
  const { tracker, is } = track({ scope: JOBS });
  tracker.replace([]);
  is(/^progressing: nothing matches$/);
  tracker.replace([job("a1", "Complete"), job("b1"), job("c1"), job("d1", undefined, LEAVING)]);
  is(/^progressing: 1 of 3 done; b: /);
  tracker.delete(job("b1"));
  is(/^progressing: 1 of 2 done; c: /);
  tracker.update(job("c1", "Failed"));
  is(/^failed: 1 of 2 done; c: .*Failed=True/);
  assert.deepEqual(tracker.unmet.map(({ object }) => object.metadata.uid), ["c1"]);
});

Deno.test("a tracker of a deletion follows what it saw first, and not what came later", () => {
  const { tracker, is } = track({ scope: JOBS }, "deleted");
  tracker.replace([job("a1"), job("b1", "Complete", { ...LEAVING, finalizers: ["x"] })]);
  tracker.replace([job("a2"), job("b1", "Complete", { ...LEAVING, finalizers: ["x"] })]);
  is(/^progressing: 1 left; b: being deleted, held by 1 finalizer$/);
  tracker.delete(job("b1", "Complete", LEAVING));
  is(/^ready: deleted$/);
});

Deno.test("a tracker takes a verdict from elsewhere only for the state that it was about", () => {
  const { tracker, is } = track({ scope: NAMED });
  tracker.replace([job("a1")]);
  const [old] = tracker.unmet;
  tracker.update(job("a1"));
  tracker.amend(old!, ready("late"));
  is(/^progressing/);
  tracker.amend(tracker.unmet[0]!, ready("in time"));
  is(/^ready: in time$/);
});

Deno.test("a tracker keeps the time at which an object got stuck until its spec changes", () => {
  const { tracker } = track({ scope: NAMED });
  tracker.replace([job("a1")]);
  tracker.unmet[0]!.stuckSince = 5;
  tracker.update(job("a1"));
  assert.equal(tracker.unmet[0]?.stuckSince, 5);
  tracker.update(job("a1", undefined, { generation: 2 }));
  assert.equal(tracker.unmet[0]?.stuckSince, undefined);
});

Deno.test("a predicate that throws ends its tracker with that error", () => {
  const { tracker, is } = track({ scope: NAMED }, ({ spec }: KubeObject) => spec.none);
  tracker.replace([job("a1")]);
  is(/^failed: The predicate threw an error on Job shop\/a/);
  assert.ok(tracker.error?.cause instanceof TypeError);
});

Deno.test("a tracker keeps the failure of a Job that is removed at once", () => {
  const { tracker, is } = track({ scope: NAMED, earlier: job("a1") });
  tracker.replace([job("a1")]);
  tracker.delete(job("a1", "Failed", LEAVING));
  is(/^failed: .*Failed=True/);
});

const WIDGETS = { ...NAMED, resource: resourceOf("example.com/v1", "Widget", true) };

function widget(generation: number, status: Fields, wait?: string): KubeObject {
  const annotations = wait === undefined ? undefined : { "keelson.dev/wait": wait };
  const { metadata } = job("a1", undefined, { generation, annotations });
  return { apiVersion: "example.com/v1", kind: "Widget", metadata, status };
}

Deno.test("a status from before the write fails nothing, and its success is only a guess", () => {
  const after = (before: KubeObject, written: KubeObject) => {
    const { tracker } = track({ scope: WIDGETS, before, written });
    tracker.replace([written]);
    const { state, guessed } = tracker.verdict;
    return guessed ? "guessed" : state;
  };
  const [broken, running] = [{ phase: "Failed" }, { phase: "Running" }];
  assert.equal(after(widget(1, broken), widget(2, broken)), "progressing");
  assert.equal(after(widget(1, broken), widget(1, broken)), "failed");
  assert.equal(after(widget(1, running), widget(2, broken)), "failed");
  assert.equal(after(widget(1, running), widget(2, running)), "guessed");
  assert.equal(after(widget(1, running), widget(1, running)), "ready");
});

function overdue(generation: number, lastUpdateTime: string): KubeObject {
  const message = 'ReplicaSet "a-bad" has timed out progressing.';
  const progress = { type: "Progressing", reason: "ProgressDeadlineExceeded", message };
  const status = { observedGeneration: generation, conditions: [{ ...progress, lastUpdateTime }] };
  return { ...widget(generation, status), apiVersion: "apps/v1", kind: "Deployment" };
}

Deno.test("a missed deadline counts only if it is new, and about the newest ReplicaSet", async () => {
  const { tracker, is } = track({ scope: NAMED, before: overdue(1, "then") });
  tracker.replace([overdue(2, "then")]);
  is(/^progressing: .*before this change$/);
  assert.equal(dependsOnRelated(tracker.unmet[0]!), false);

  tracker.update(overdue(2, "now"));
  is(/^progressing/);
  const stateWith = async (name?: string) => {
    const podsOf = () => ({ replicaSet: name && { metadata: { name } } });
    return (await judgeByRelated(tracker.unmet[0]!, { podsOf } as never))?.state;
  };
  assert.equal(await stateWith("a-good"), "progressing");
  assert.equal(await stateWith("a-bad"), "failed");
  assert.equal(await stateWith(undefined), "failed");
});

Deno.test("an annotation outranks a rule for the kind, which outranks Keelson's", async () => {
  const stateOf = async (object: KubeObject, readyWhen?: ReadinessOptions["readyWhen"]) => {
    const overrides = new Overrides(readyWhen);
    await overrides.prepare([object]);
    const { tracker } = track({ scope: WIDGETS }, "ready", overrides);
    tracker.replace([object]);
    return tracker.error?.name ?? tracker.verdict.state;
  };
  const pending = (wait?: string) => widget(1, { phase: "Pending" }, wait);
  assert.equal(await stateOf(pending()), "progressing");
  assert.equal(await stateOf(pending("true")), "progressing");
  for (const wait of ["false", "False", "exists", "jsonpath={.status.phase}=Pending"]) {
    assert.equal(await stateOf(pending(wait), { Widget: () => false }), "ready", wait);
  }
  assert.equal(await stateOf(pending("condition=Done"), { Widget: "exists" }), "progressing");
  assert.equal(await stateOf(pending("no")), "InputError");
  assert.equal(await stateOf(pending(), { Widget: "exists" }), "ready");
  assert.equal(await stateOf(pending(), { "Widget.other.org": "exists" }), "progressing");
  const hopeless = () => ({ state: "failed", reason: "no licence" } as const);
  assert.equal(
    await stateOf(pending(), { Widget: "exists", "Widget.example.com": hopeless }),
    "failed",
  );
  const answering = (answer) => stateOf(pending(), { Widget: () => answer });
  assert.equal(await answering({ state: "failed" }), "failed");
  assert.equal(await answering({ state: "progressing" }), "progressing");
  for (const answer of [{ ready: false }, { state: "Failed", reason: "no licence" }, {}]) {
    assert.equal(await answering(answer), "KeelsonError");
  }
});

Deno.test("the reason that a rule gives for a Secret is masked", () => {
  const secret = {
    ...widget(1, {}),
    apiVersion: "v1",
    kind: "Secret",
    data: { key: btoa("hunter2") },
  };
  const overrides = new Overrides({
    Secret: ({ data }) => ({ state: "failed", reason: `${atob(data.key)} is too short` }),
  });
  assert.equal(judge(secret, overrides.goalFor(secret, "ready")).reason, "*** is too short");
});

Deno.test("an object that is annotated to be deleted is done when it has gone", async () => {
  const written = widget(1, { phase: "Running" }, "deleted");
  const overrides = new Overrides();
  await overrides.prepare([written]);
  const { tracker, is } = track({ scope: WIDGETS, written }, "ready", overrides);
  tracker.replace([written]);
  is(/^progressing: it exists/);
  tracker.replace([]);
  is(/^ready: deleted$/);
});
