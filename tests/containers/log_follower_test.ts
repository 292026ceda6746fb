// The follower against a fake of the kubelet's log. tests/real_node has it against a real one.
import assert from "node:assert/strict";
import { sleep } from "../../lib/core/deadline.ts";
import { ApiError } from "../../lib/core/errors.ts";
import { NetworkError } from "../../lib/core/transient.ts";
import { latestRun } from "../../lib/containers/container_log.ts";
import { LogFollower } from "../../lib/containers/log_follower.ts";
import { fakeClock } from "../support/clock.ts";
import { seeded } from "../support/seeded.ts";

const CUT = new NetworkError("Lost the connection");
const refusal = (status) => new ApiError("Refused", { status });

/** A container that does its `steps` one by one: each writes a line, or is an exit. */
class FakeLog {
  name = "main";
  events = [];
  call = { signal: new AbortController().signal, onEvent: (event) => this.events.push(event) };
  runs = [[]];
  state = "running";
  time = Date.UTC(2030, 0);
  /** Given each line on its way. It may throw, or return what to send last. */
  fault = (_line, _signal) => {};
  /** Runs while the follower is between requests. */
  meanwhile = () => {};

  constructor(readonly steps, done = 0) {
    while (done--) this.step();
    this.foundRun = this.run;
  }

  get run() {
    return { restarts: this.runs.length - 1, state: this.state };
  }

  step() {
    if (this.state === "exited") return void (this.runs.push([]), this.state = "running");
    if (this.steps.length === 0) return void (this.state = "last");
    const { text, afterMs = 700, exit } = this.steps.shift();
    if (exit) return void (this.state = "exited");
    this.time += afterMs;
    this.runs.at(-1).push(`${new Date(this.time).toISOString()} ${text}\n`);
  }

  async *stream({ previous, follow, tailLines, sinceTime = "2000" }, signal) {
    const file = this.runs.at(previous ? -2 : -1);
    if (!file) throw refusal(400);
    for (let i = Math.max(0, file.length - (tailLines ?? Infinity));; i++) {
      if (follow && i === file.length && file === this.runs.at(-1) && this.state === "running") {
        this.step();
      }
      if (i >= file.length) return;
      if (Date.parse(file[i].split(" ")[0]) < Date.parse(sinceTime)) continue;
      const last = await this.fault(file[i], signal);
      yield last ?? file[i];
      if (last !== undefined) return;
    }
  }

  firstRun = () => Promise.resolve(this.foundRun);

  nextRun(done) {
    if (done) this.step();
    this.meanwhile();
    return Promise.resolve(this.run);
  }

  async follow(query = {}) {
    using clock = fakeClock();
    const lines = await clock.run(Array.fromAsync(new LogFollower(this, query).lines()));
    return lines.map((line) => line.trimEnd());
  }

  get warnings() {
    return this.events.filter(({ type }) => type === "warning").map(({ message }) => message);
  }

  /** Spoils the line with that text, the first time that it is sent. */
  spoil(text, fault) {
    this.fault = (line, signal) => {
      if (!line.endsWith(` ${text}\n`)) return;
      this.fault = () => {};
      return fault(line, signal);
    };
  }
}

const writing = (words) => words.split(" ").map((text) => text === "|" ? { exit: true } : { text });

Deno.test("no line is lost or doubled, wherever streams break and containers restart", async () => {
  for (let seed = 1; seed <= 150; seed++) {
    const random = seeded(seed * 7919);
    const pick = (...items) => items[Math.floor(random() * items.length)];
    const line = (afterMs) => ({ text: pick("same", "same", "", `${random()}`), afterMs });
    // Equal lines may share their timestamp too.
    const run = () => [line(5000), ...Array.from({ length: 12 }, () => line(pick(0, 0, 1, 400)))];
    const steps = [...run(), { exit: true }, ...run(), { exit: true }, ...run()];
    const expected = steps.filter(({ exit }) => !exit).map(({ text }) => text);
    const log = new FakeLog(steps);
    log.fault = (line) => {
      if (random() > 0.06) return;
      const how = pick("cut", "end", "end within a line");
      if (how === "cut" || log.state !== "running" || !log.runs.at(-1).includes(line)) throw CUT;
      return how === "end" ? "" : line.slice(0, -1 - Math.floor(random() * 30));
    };
    log.meanwhile = () => {
      // The kubelet keeps one earlier run, so only the first restart may go unseen.
      for (let steps = pick(0, 3, 20); steps > 0; steps--) {
        if (log.state !== "exited" || log.runs.length === 1) log.step();
      }
    };
    assert.deepEqual(await log.follow(), expected, `seed ${seed}`);
    assert.deepEqual(log.warnings, [], `seed ${seed}`);
  }
});

Deno.test("a line that is a little older than the one before it is not lost", async () => {
  const log = new FakeLog([{ text: "out", afterMs: 1000 }, { text: "err", afterMs: -1 }]);
  log.spoil("err", () => Promise.reject(CUT));
  assert.deepEqual(await log.follow(), ["out", "err"]);
});

Deno.test("the tail is counted from when following began, however late the first line", async () => {
  for (const [tailLines, expected] of [[0, "d e f"], [2, "b c d e f"], [9, "a b c d e f"]]) {
    const log = new FakeLog(writing("a b c d e f"), 3);
    log.spoil("d", () => Promise.reject(CUT));
    log.meanwhile = () => [log.step(), log.step()];
    assert.equal((await log.follow({ tailLines })).join(" "), expected);
  }
});

Deno.test("a restart that the pod's status does not show yet costs no line", async () => {
  const log = new FakeLog(writing("a b c | d"));
  log.spoil("b", () => Promise.reject(CUT));
  log.nextRun = () => {
    const stale = log.run;
    while (log.runs.length < 2) log.step();
    return Promise.resolve(stale);
  };
  assert.deepEqual(await log.follow(), ["a", "b", "c", "d"]);
});

Deno.test("a warning says when the node no longer has the lines in between", async () => {
  const rotated = new FakeLog(writing("a b c"));
  rotated.spoil("b", () => Promise.reject(rotated.runs[0].splice(0) && CUT));
  const outrun = new FakeLog(writing("a b | lost | c | d"));
  outrun.spoil("b", () => {
    while (outrun.runs.length < 4) outrun.step();
    return "";
  });
  for (const [log, expected] of [[rotated, ["a", "c"]], [outrun, ["a", "c", "d"]]]) {
    assert.deepEqual(await log.follow(), expected);
    assert.equal(log.warnings.length, 1);
    assert.match(log.warnings[0], /^Lines of main may be missing/);
  }
});

Deno.test("a silent connection is replaced, and the kubelet's own errors are no lines", async () => {
  for (
    const fault of [
      (_, signal) => sleep(86_400_000, signal).then(assert.fail),
      () => "failed to watch file",
    ]
  ) {
    for (const text of ["a", "b"]) {
      const log = new FakeLog(writing("a b c"));
      log.spoil(text, fault);
      assert.deepEqual([await log.follow(), log.warnings], [["a", "b", "c"], []]);
    }
  }
  const collected = new FakeLog(writing("a"), 2);
  collected.spoil("a", () => "unable to retrieve container logs");
  assert.deepEqual([await collected.follow(), collected.warnings.length], [[], 1]);
});

Deno.test("a log that is removed after its stream has ended gets no warning", async () => {
  const log = new FakeLog(writing("a b"));
  log.meanwhile = () => log.fault = () => "unable to retrieve container logs";
  assert.deepEqual([await log.follow(), log.warnings], [["a", "b"], []]);
});

Deno.test("a refusal ends the following, unless it is one that passes", async () => {
  for (const [text, status] of [["a", 400], ["b", 403]]) {
    const log = new FakeLog(writing("a b"));
    log.spoil(text, () => Promise.reject(refusal(status)));
    await assert.rejects(log.follow(), { status });
  }
  const log = new FakeLog(writing("a b"), 3);
  log.spoil("b", () => Promise.reject(refusal(503)));
  assert.deepEqual(await log.follow(), ["a", "b"]);
});

Deno.test("a container's run is its last when no policy will start another", () => {
  const exit = (exitCode) => ({ state: { terminated: { exitCode } } });
  const backingOff = { state: { waiting: {} }, lastState: exit(1).state };
  const cases = [
    ["pending", "Always", { state: { waiting: {} } }],
    ["never", "Never", { state: { waiting: {} } }, { phase: "Failed" }],
    ["running", "Never", { state: { running: {} } }],
    ["last", "Always", { state: { running: {} } }, { phase: "Failed" }],
    ["exited", "Always", exit(0)],
    ["last", "Always", exit(0), { metadata: { deletionTimestamp: "now" } }],
    ["exited", "OnFailure", exit(1)],
    ["exited", "OnFailure", backingOff],
    ["last", "OnFailure", exit(0)],
    ["last", "Never", exit(1)],
    ["last", "Always", exit(0), { list: "initContainers" }],
    ["exited", "Always", exit(1), { list: "initContainers" }],
    ["exited", "Never", exit(0), { list: "initContainers", own: { restartPolicy: "Always" } }],
    ["last", "Always", exit(1), { list: "ephemeralContainers" }],
  ];
  for (const [expected, restartPolicy, state, more = {}] of cases) {
    const { phase, metadata = {}, list = "containers", own } = more;
    const spec = { restartPolicy, containers: [], [list]: [{ name: "a", ...own }] };
    const status = { phase, [list.replace(/s$/, "Statuses")]: [{ name: "a", ...state }] };
    const pod = { metadata, spec, status };
    assert.equal(latestRun(pod, "a").state, expected, JSON.stringify(pod));
  }
});
