// The rules of sending again, against a scripted server on loopback.
import assert from "node:assert/strict";
import { toApiError } from "../../lib/cluster/refusal.ts";
import { StartupRule } from "../../lib/cluster/retry_rules.ts";
import { mayHaveActed } from "../../lib/core/transient.ts";
import { CancelledError } from "../../mod.ts";
import { fakeClock, shortBackoffs } from "../support/clock.ts";
import { reply, reset, scriptedServer } from "./scripted_server.ts";

const OK = reply(200);
const status = (code, fields) => reply(code, { kind: "Status", ...fields });
const later = (code) => reply(code, "", { "retry-after": "0" });
const NO_ROLE = { message: 'pods is forbidden: User "a" cannot list resource "pods"' };

Deno.test("a request is sent again only where that is safe", async () => {
  using _ = shortBackoffs();
  const cases = [
    // [what the first try meets, whether a GET is repeated, whether a POST is]
    [later(429), true, true],
    [later(503), true, true],
    [reply(503), true, false],
    [reply(500, "plain text"), true, false],
    [reply(502), true, false],
    [reply(504), true, false],
    [reset, true, false],
    ...[400, 401, 404, 409, 422, 501].map((code) => [reply(code), false, false]),
    [status(403, NO_ROLE), false, false],
    [status(429, { details: { causes: [{ reason: "DisruptionBudget" }] } }), false, false],
  ];
  await using server = await scriptedServer();
  for (const [index, [fault, ...repeats]] of cases.entries()) {
    for (const [i, method] of ["GET", "POST"].entries()) {
      using cluster = await server.connect([fault, OK]);
      const succeeded = await cluster.request("/any", { method }).then(() => true, () => false);
      const expected = [repeats[i], repeats[i] ? 2 : 1];
      assert.deepEqual([succeeded, server.requests], expected, `${method} of case ${index}`);
    }
  }
});

Deno.test("each sort of failure gets its own number of attempts", async () => {
  using _ = shortBackoffs();
  await using server = await scriptedServer();
  const cases = [
    [[reset], {}, 6],
    [[reply(500)], {}, 6],
    [[reply(500)], { retry: "never" }, 1],
    [[later(429)], { handles: [429] }, 1],
    [[reset, status(403, NO_ROLE)], {}, 7],
    [[reset, status(403, { message: "quota exceeded" })], {}, 2],
  ];
  for (const [script, options, attempts] of cases) {
    using cluster = await server.connect(script);
    await assert.rejects(cluster.request("/any", options));
    assert.equal(server.requests, attempts);
  }
  using known = await server.connect([OK, reset]);
  await known.request("/any");
  await assert.rejects(known.request("/any"), /Lost the connection/);
  assert.equal(server.requests, 1 + 10);
});

Deno.test("a resend carries the doubt of a lost reply, and none after a refusal", async () => {
  using _ = shortBackoffs();
  await using server = await scriptedServer();
  const write = { method: "PUT", retry: "repeatable" };
  for (const [first, doubt] of [[reset, true], [reply(504), true], [later(429), false]]) {
    using cluster = await server.connect([first, OK, first, reply(409)]);
    assert.equal((await cluster.request("/any", write)).repeated ?? false, doubt);
    assert.equal(await cluster.request("/any", write).catch(mayHaveActed), doubt);
  }
});

Deno.test("an attempt outlasts the server's 60 s and a slow body, but not silence", async () => {
  using time = fakeClock();
  await using server = await scriptedServer();
  const slow = async (_request, response) => {
    await time.advance(65_000);
    response.end();
  };
  const silent = () => time.advance(70_000);
  using cluster = await server.connect([slow, silent]);
  await cluster.request("/any", { retry: "never" });
  await assert.rejects(cluster.request("/any", { retry: "never" }), /No reply .* within 1m10s/);

  const flowing = async (_request, response) => {
    for (const piece of "abcd") {
      const timers = time.timersSet;
      response.write(piece);
      while (time.timersSet === timers) await time.advance(0);
      await time.advance(60_000);
    }
    response.end();
  };
  using other = await server.connect([flowing]);
  assert.equal((await other.request("/any", { retry: "never" })).body, "abcd");
});

Deno.test("a reply that never comes, or never ends, obeys the timeout and the signal", async () => {
  await using server = await scriptedServer();
  for (const stall of [() => {}, (_request, response) => response.write("{")]) {
    using cluster = await server.connect([stall]);
    const options = { timeout: 100, retry: "never" };
    await assert.rejects(cluster.request("/any", options), /No reply from .* within 100ms/);
    const signal = AbortSignal.timeout(100);
    await assert.rejects(cluster.request("/any", { signal }), CancelledError);
  }
});

Deno.test("StartupRule excuses a few refusals, and only soon after a restart", () => {
  using time = fakeClock();
  const rule = new StartupRule();
  const denied = toApiError(403, { kind: "Status", ...NO_ROLE });
  assert(!rule.matches(denied));
  rule.doubt(403);
  assert.equal(Array.from({ length: 9 }, () => rule.excuses(denied)).filter(Boolean).length, 6);
  assert(rule.matches(denied) && !rule.matches(toApiError(404, "")));
  time.jump(30_000);
  assert(!rule.matches(denied));
});

Deno.test("a refusal keeps its reason and drops the object that it echoes", () => {
  const echo = JSON.stringify(JSON.stringify({ data: { a: "b: c], ".repeat(30) } }));
  const said = (message, context) =>
    toApiError(422, { kind: "Status", reason: "Invalid", message }, context).message;
  assert.equal(
    said(`patch: Invalid value: ${echo}: unknown field "x"`),
    'Invalid (422): patch: Invalid value: unknown field "x"',
  );
  assert.equal(
    said("spec.replicas: Invalid value: -1: too low"),
    "Invalid (422): spec.replicas: Invalid value: -1: too low",
  );
  assert.equal(
    said('data[k]: Invalid value: "pin": no', { aboutSecret: true }),
    "Invalid (422): data[k]: Invalid value: no",
  );
});
