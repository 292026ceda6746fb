import assert from "node:assert/strict";
import { apply, patch, revert } from "../../mod.ts";
import { throughProxy } from "../lock/support.ts";
import { seeded } from "../support/seeded.ts";
import { lines, prune } from "./prune_support.ts";
import { drawRelease, snapshot } from "./revert_support.ts";

const KINDS = "cm,secrets,svc,deploy,things";
export const RIVAL = { fieldManager: "rival" };
export const warningsOf = ({ results }) => results.flatMap(({ warnings }) => warnings);

/** Applies two drawn releases, has a rival write to what both hold, and reverts the second. */
export async function roundTrip(sandbox, seed, strategy, intercept?) {
  const random = seeded(seed * 7919);
  const [first, second] = [drawRelease(random), drawRelease(random)];
  const options = { strategy, prune };
  await using setting = await throughProxy(sandbox, intercept?.(random));
  const { admin, cluster } = setting;
  await apply(admin, first, options);
  const expected = await snapshot(admin, KINDS);

  // The refused resend of a write that changed nothing fails the run, which is then reverted as it is.
  const report = await apply(cluster, second, options)
    .catch((error) => error.cause?.status === 403 ? error.report : Promise.reject(error));
  for (const { kind, metadata: { name } } of second) {
    const object = expected[`${kind}/${name}`];
    if (!object || strategy === "replace" && random() < 0.5) continue;
    const target = { kind, name };
    await patch(admin, target, { metadata: { labels: { rival: "yes" } } }, RIVAL);
    object.metadata.labels.rival = "yes";
    if (kind !== "Deployment") continue;
    const sidecar = { name: "rival", image: "rival:1" };
    const step = { op: "add", path: "/spec/template/spec/containers/-", value: sidecar };
    const { object: now } = await patch(admin, target, [step], { ...RIVAL, type: "json" });
    object.spec.template.spec.containers.push(now.spec.template.spec.containers.at(-1));
  }
  const reverted = await revert(cluster, report);

  const label = `${strategy}, seed ${seed}`;
  const actual = await snapshot(admin, KINDS);
  for (const { ref: { kind, name }, action } of report.results) {
    const key = `${kind}/${name}`;
    if (action === "deleted") expected[key].metadata.uid = actual[key]?.metadata.uid;
  }
  assert.deepEqual(actual, expected, label);
  assert.deepEqual(warningsOf(reverted), [], label);
  assert.equal((await revert(cluster, report)).changed, false, label);
  // A replacement drops what the rival wrote, by design.
  if (strategy === "replace") return;
  assert.deepEqual(lines(await apply(admin, first, options)).filter(isChange), [], label);
}

const isChange = (line) => !line.startsWith("unchanged");
