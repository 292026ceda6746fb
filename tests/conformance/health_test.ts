// Statuses of real operators' objects, as Argo CD's contributors labelled them.
import assert from "node:assert/strict";
import type { Manifest } from "../../lib/core/object.ts";
import { judgeByConvention } from "../../lib/wait/custom/conventions.ts";
import { readiness } from "../../lib/wait/readiness.ts";
import { failed, type ReadinessRule } from "../../lib/wait/verdict.ts";
import { conformanceTest, readData } from "../support/conformance.ts";

interface Case {
  health: "Healthy" | "Progressing" | "Degraded";
  common?: boolean;
  object: Manifest;
}

/** Prints the confusion matrix, and gives the two shares of wrong verdicts. */
async function measure(common: boolean, rule: ReadinessRule) {
  const all: Case[] = JSON.parse(await readData("health/cases.json.gz"));
  const judged = all.filter((one) => Boolean(one.common) === common)
    .map(({ health, object }) => ({ health, ...rule(object) }));
  const matrix: Record<string, Record<string, number>> = {};
  for (const { health, state, stuck, guessed } of judged) {
    matrix[health] ??= { ready: 0, guessed: 0, progressing: 0, stuck: 0, failed: 0 };
    matrix[health][stuck ? "stuck" : guessed ? "guessed" : state]!++;
  }
  console.table(matrix);
  const shareWrong = (isHealthy: boolean, label: string): number => {
    const some = judged.filter(({ health }) => (health === "Healthy") === isHealthy);
    const wrong = some.filter(({ state }) => (state === "ready") !== isHealthy).length;
    console.log(`${label}: ${wrong} of ${some.length}, ${(100 * wrong / some.length).toFixed(1)}%`);
    return wrong / some.length;
  };
  return {
    falselyReady: shareWrong(false, "Unhealthy, but called ready"),
    falselyUnready: shareWrong(true, "Healthy, but not called ready"),
  };
}

conformanceTest("readiness is right about the kinds of widely used operators", async () => {
  const { falselyReady, falselyUnready } = await measure(true, readiness);
  assert.ok(falselyReady <= 0.1 && falselyUnready <= 0.05);
});

conformanceTest("the general rules carry over to other kinds, with no table", async () => {
  const { falselyReady, falselyUnready } = await measure(
    false,
    (object) => object.metadata?.deletionTimestamp ? failed("deleted") : judgeByConvention(object),
  );
  assert.ok(falselyReady <= 0.35 && falselyUnready <= 0.05);
});
