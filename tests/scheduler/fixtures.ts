import assert from "node:assert/strict";
import { InputError } from "../../lib/core/errors.ts";

const minors = (major, from, to) =>
  Array.from({ length: to - from + 1 }, (_, i) => `${major}.${from + i}`);

export const RELEASES = [
  ...[...minors(1, 1, 5), ...minors(3, 6, 11)].map((version) => ({
    deploymentType: "origin",
    version,
  })),
  ...minors(3, 1, 11).map((version) => ({ deploymentType: "openshift-enterprise", version })),
];

export const policyOf = (fields) => ({ kind: "Policy", apiVersion: "v1", ...fields });

export const CURVE = {
  shape: [{ utilization: 0, score: 0 }, { utilization: 100, score: 10 }],
  resources: [{ name: "example.com/gpu", weight: 100 }],
};

/** Uses every kind of argument and every key of an extender. Nothing ever calls the extender. */
export const FULL_POLICY = policyOf({
  predicates: [
    { name: "GeneralPredicates" },
    { name: "Racked", argument: { labelsPresence: { labels: ["rack", "row"], presence: true } } },
    { name: "InService", argument: { labelsPresence: { labels: ["retiring"], presence: false } } },
    { name: "Region", argument: { serviceAffinity: { labels: ["region"] } } },
  ],
  priorities: [
    { name: "ImageLocalityPriority", weight: 2147483647 },
    { name: "Curve", weight: 3, argument: { requestedToCapacityRatioArguments: CURVE } },
    { name: "Fast", weight: 500, argument: { labelPreference: { label: "ssd", presence: true } } },
    { name: "Rack", weight: 1, argument: { serviceAntiAffinity: { label: "rack" } } },
    { name: "RackAgain", weight: 1, argument: { serviceAntiAffinity: { label: "rack" } } },
  ],
  hardPodAffinitySymmetricWeight: 100,
  extenders: [{
    URLPrefix: "https://127.0.0.1/scheduler",
    filterVerb: "filter",
    preemptVerb: "",
    prioritizeVerb: "prioritize",
    BindVerb: "bind",
    weight: 5,
    enableHttps: true,
    tlsConfig: { Insecure: true, ServerName: "extender", CAData: null },
    httpTimeout: 30000000000,
    nodeCacheCapable: true,
    managedResources: [{ name: "example.com/gpu", IgnoredByScheduler: true }],
    ignorable: true,
  }],
});

/** The messages of the InputError that `call` must throw. */
export function problemsOf(call) {
  try {
    call();
  } catch (error) {
    assert(error instanceof InputError, error);
    return error.problems.map(({ message }) => message);
  }
  assert.fail("Expected an InputError");
}

export function assertRefused(call, pattern) {
  const problems = problemsOf(call);
  assert.equal(problems.length, 1, problems.join("\n"));
  assert.match(problems[0], pattern);
}
