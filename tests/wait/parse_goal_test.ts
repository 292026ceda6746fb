import assert from "node:assert/strict";
import { InputError } from "../../lib/core/errors.ts";
import { judge } from "../../lib/wait/goal.ts";
import { parseGoal } from "../../lib/wait/parse_goal.ts";

const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "a", labels: { "a.b/c": "x=y" } },
  status: {
    phase: "Pending",
    conditions: [{ type: "Ready", status: "False" }, { type: "PodScheduled", status: "True" }],
    containerStatuses: [{ ready: true, restartCount: 0 }, { ready: false, restartCount: 0 }],
  },
};

async function verdictOn(text: string, object: object = POD) {
  const { state, reason } = judge(object as never, await parseGoal(text));
  return `${state}: ${reason}`;
}

Deno.test("parseGoal reads kubectl's goals", async () => {
  assert.equal(await parseGoal("delete"), "deleted");
  assert.deepEqual(await parseGoal("condition=Ready=False"), { condition: "Ready", status: false });
  for (
    const text of ["", "running", "condition=", "jsonpath=", "jsonpath={.a[}", "jsonpath={.a}b"]
  ) {
    await assert.rejects(parseGoal(text), InputError, text);
  }
});

Deno.test("a JSONPath goal needs a match, and the value in every match", async () => {
  const met = [
    "{.status.phase}",
    "{.status.phase}=Pending",
    ".status.phase=Pending",
    `'{.status.phase}'="Pending"`,
    '{.status.conditions[?(@.type=="PodScheduled")].status}=True',
    '.status.conditions[?(@.type=="Ready")].status=False',
    "{.status.containerStatuses[*].restartCount}=0",
    "{.status.containerStatuses[1].ready}=false",
    "{.metadata.labels.a\\.b/c}=x=y",
  ];
  for (const text of met) assert.match(await verdictOn(`jsonpath=${text}`), /^ready/, text);
  const unmet = [
    "{.status.podIP}",
    "{.status.podIP}=",
    '{.status.conditions[?(@.type=="Other")].status}=True',
    "{.status.containerStatuses[*].ready}=true",
    "{.status.containerStatuses[5].ready}=true",
  ];
  for (const text of unmet) assert.match(await verdictOn(`jsonpath=${text}`), /^progressing/, text);
});

Deno.test("a JSONPath goal gives the path and its value, unless that is a Secret's", async () => {
  assert.equal(
    await verdictOn("jsonpath={.status.phase}=Running"),
    'progressing: {.status.phase} is "Pending", not "Running"',
  );
  const secret = { apiVersion: "v1", kind: "Secret", metadata: {}, data: { key: "aHVudGVyMg==" } };
  assert.equal(
    await verdictOn("jsonpath={.data.key}=b3RoZXI=", secret),
    "progressing: {.data.key} has another value",
  );
});
