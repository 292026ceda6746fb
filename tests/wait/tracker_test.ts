import assert from "node:assert/strict";
import { resourceOf } from "../../lib/cluster/definitions.ts";
import type { Fields, KubeObject } from "../../lib/core/object.ts";
import type { InternalGoal } from "../../lib/wait/goal.ts";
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

function track(item: WaitItem, goal: InternalGoal = "ready") {
  const seen = { events: 0, settled: 0 };
  const tracker = new Tracker(item, {
    goal,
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
