import assert from "node:assert/strict";
import {
  schedulerPolicy,
  schedulerPolicyFromFacts,
  schedulerPredicates,
  schedulerPredicatesFromFacts,
  schedulerPriorities,
  schedulerPrioritiesFromFacts,
} from "../../lib/scheduler/mod.ts";
import vectors from "../vectors/scheduler.json" with { type: "json" };
import { assertRefused, problemsOf, RELEASES } from "./fixtures.ts";

const ENTERPRISE = "openshift-enterprise";
const priorities = (deploymentType, version) => schedulerPriorities({ deploymentType, version });
const names = (list) => list.map(({ name }) => name);
const master = (common, variables = {}) => ({ openshift: { master: {}, common }, ...variables });
const OWN = [{ name: "MostRequestedPriority", weight: 7 }];

for (
  const [lookUp, cases, flag] of [
    [schedulerPriorities, vectors.priorities, "zonesEnabled"],
    [schedulerPredicates, vectors.predicates, "regionsEnabled"],
  ]
) {
  Deno.test(`${lookUp.name} gives each release's list, for origin and enterprise`, () => {
    assert.equal(cases.length, 11);
    for (const { options, expected } of cases) {
      const { deploymentType, version } = options;
      assert.deepEqual(lookUp(options), expected);
      assert.deepEqual(lookUp({ deploymentType, version }), expected);
      assert.deepEqual(lookUp({ ...options, [flag]: false }), expected.slice(0, -1));
      const twin = { deploymentType: ENTERPRISE, version: version.replace(/^1/, "3") };
      assert.deepEqual(lookUp(twin), expected);
    }
  });

  Deno.test(`${lookUp.name} returns a copy of any override, and then needs no release`, () => {
    assert.deepEqual(lookUp({ overrides: [] }), []);
    const copy = lookUp({ overrides: OWN, deploymentType: "banana", version: 3.1, [flag]: true });
    assert.deepEqual(copy, OWN);
    assert.notEqual(copy[0], OWN[0]);
    assert.deepEqual(lookUp({ ...cases[0].options, overrides: null }), cases[0].expected);
    for (const overrides of ["", "[]", {}, false]) {
      assertRefused(() => lookUp({ ...cases[0].options, overrides }), /overrides must be a list/);
    }
    assertRefused(() => lookUp({ overrides: [() => {}] }), /only JSON values/);
  });

  Deno.test(`${lookUp.name} is not affected by edits to an earlier result`, () => {
    const { options, expected } = cases[0];
    for (const entry of lookUp(options)) Object.assign(entry.argument ?? entry, { name: "edited" });
    assert.deepEqual(lookUp(options), expected);
  });

  Deno.test(`${lookUp.name} refuses wrong options, all at once`, () => {
    assert.equal(problemsOf(() => lookUp({ [flag]: "false" })).length, 3);
    assertRefused(() => lookUp(), /expected a map/);
    assertRefused(() => lookUp({ ...RELEASES[0], verison: "3.11" }), /did you mean "version"/);
    assertRefused(
      () => lookUp({ deploymentType: "openshift_enterprise", version: "3.9" }),
      /did you mean "openshift-enterprise"/,
    );
  });
}

Deno.test("a version loses one v and all but two numbers, and is not tidied otherwise", () => {
  const predicates = (version) => schedulerPredicates({ deploymentType: "origin", version });
  assert.deepEqual(predicates("v3.6.173.0.5"), predicates("3.6"));
  assert.deepEqual(predicates("latest"), predicates("3.11"));
  for (const version of ["V3.6", "vv3.6", " 3.6", "3.06", "3", "3.1", "constructor"]) {
    assertRefused(() => predicates(version), /expected 1.1, 1.2, 1.3, 1.4, 1.5, 3.6, .* 3.11/);
  }
  assertRefused(() => predicates("v4.12.3"), /OpenShift 4 has profiles.*schedulerProfile/);
});

Deno.test("an enterprise version is checked, and an unknown one lists the releases", () => {
  assert.deepEqual(priorities(ENTERPRISE, "3.9"), priorities("origin", "3.9"));
  for (const version of ["1.4", "banana", "3.12"]) {
    assertRefused(() => priorities(ENTERPRISE, version), /expected 3.1, 3.2, .* 3.10, 3.11/);
  }
});

for (const source of ["openshift_release", "openshift_version", "short_version"]) {
  Deno.test(`${source} may have a v and a patch number`, () => {
    for (const [deployment_type, version] of [["origin", "v1.4.1"], [ENTERPRISE, "v3.4.1"]]) {
      const given = { [source]: version };
      const found = schedulerPrioritiesFromFacts(master({ deployment_type, ...given }, given));
      assert.deepEqual(found, priorities("origin", "1.4"));
      assert(names(found).includes("NodePreferAvoidPodsPriority"));
    }
  });
}

Deno.test("enterprise 314 is not taken for 1.4", () => {
  assertRefused(() => priorities(ENTERPRISE, "314"), /"314" is not a known release/);
});

Deno.test("a version given as a number is refused with the advice to quote it", () => {
  for (const version of [3.10, 3.11, 3]) {
    assertRefused(() => priorities(ENTERPRISE, version), /put it in quotes/);
    const variables = master({ deployment_type: ENTERPRISE }, { openshift_release: version });
    assertRefused(() => schedulerPolicyFromFacts(variables), /openshift_release .* in quotes/);
  }
});

Deno.test("facts with no openshift.common lack the deployment type", () => {
  assertRefused(
    () => schedulerPrioritiesFromFacts(master(undefined, { openshift_release: "3.11" })),
    /openshift.common.deployment_type is missing/,
  );
});

Deno.test("the predicates of 1.1 and 1.2 have no Hostname", () => {
  for (const version of ["1.1", "1.2"]) {
    const list = schedulerPredicates({ deploymentType: "origin", version });
    assert.doesNotMatch(names(list).join(), /hostname/i);
  }
});

Deno.test("facts must be gathered and be a master's, even with an override", () => {
  const override = { openshift_master_scheduler_priorities: OWN };
  for (const variables of [undefined, override, { ...override, openshift: null }]) {
    assertRefused(() => schedulerPrioritiesFromFacts(variables), /gather the OpenShift facts/);
  }
  assertRefused(() => schedulerPrioritiesFromFacts({ ...override, openshift: {} }), /not a master/);
});

Deno.test("an inventory's override wins over the fact, and null counts as missing", () => {
  const openshift = { master: { scheduler_priorities: OWN, scheduler_predicates: [] } };
  const withInventory = (list) => ({ openshift, openshift_master_scheduler_priorities: list });
  assert.deepEqual(schedulerPrioritiesFromFacts(withInventory([])), []);
  assert.deepEqual(schedulerPrioritiesFromFacts(withInventory(null)), OWN);
  assert.deepEqual(schedulerPredicatesFromFacts(withInventory(OWN)), []);
});

Deno.test("a host of 3.10 or 3.11 has its deployment type in the inventory", () => {
  for (const deploymentType of ["origin", ENTERPRISE]) {
    for (const version of ["3.10", "v3.11"]) {
      const inventory = { openshift_deployment_type: deploymentType, openshift_release: version };
      for (const variables of [master({ hostname: "a" }, inventory), inventory]) {
        const expected = schedulerPolicy({ deploymentType, version });
        assert.deepEqual(schedulerPolicyFromFacts(variables), expected);
      }
      assertRefused(
        () => schedulerPolicyFromFacts({ ...inventory, openshift: {} }),
        /not a master/,
      );
    }
  }
  const typo = { openshift_deployment_type: "okd", openshift_release: "3.11" };
  assertRefused(() => schedulerPolicyFromFacts(typo), /openshift_deployment_type/);
});

Deno.test("the lists that a master runs with win over the defaults, and lose to an override", () => {
  const host = master({}, { openshift_deployment_type: "origin", openshift_release: "3.11" });
  const defaults = schedulerPolicyFromFacts(host);
  for (const list of ["priorities", "predicates"]) {
    const running = { ...host, [`openshift_master_scheduler_current_${list}`]: OWN };
    assert.deepEqual(schedulerPolicyFromFacts(running), { ...defaults, [list]: OWN });
    const overrides = [
      { [`openshift_master_scheduler_${list}`]: [] },
      { openshift: { master: { [`scheduler_${list}`]: [] } } },
    ];
    for (const override of overrides) {
      assert.deepEqual(schedulerPolicyFromFacts({ ...running, ...override })[list], []);
    }
  }
});

Deno.test("the first version present counts, even when it is invalid", () => {
  const lookUp = (short_version, openshift_release, openshift_version) =>
    schedulerPrioritiesFromFacts(
      master({ deployment_type: "origin", short_version }, {
        openshift_release,
        openshift_version,
      }),
    );
  assert.deepEqual(lookUp("1.1", "1.2", "1.3"), priorities("origin", "1.1"));
  assert.deepEqual(lookUp(null, "1.2", "1.3"), priorities("origin", "1.2"));
  assert.deepEqual(lookUp(null, null, "1.3"), priorities("origin", "1.3"));
  assertRefused(() => lookUp("", "1.2"), /short_version must be text/);
  assertRefused(() => lookUp(), /openshift_release or openshift_version\) is missing/);
});

Deno.test("schedulerPolicy and its facts form join the two lists", () => {
  for (const release of RELEASES) {
    const expected = {
      kind: "Policy",
      apiVersion: "v1",
      predicates: schedulerPredicates({ ...release, regionsEnabled: false }),
      priorities: schedulerPriorities(release),
    };
    assert.deepEqual(schedulerPolicy({ ...release, regionsEnabled: false }), expected);
    const facts = master({
      deployment_type: release.deploymentType,
      short_version: release.version,
    });
    assert.deepEqual(schedulerPolicyFromFacts(facts, { regionsEnabled: false }), expected);
  }
});

Deno.test("schedulerPolicy overrides each list by itself", () => {
  const policy = schedulerPolicy({ ...RELEASES[0], overrides: { priorities: OWN } });
  assert.deepEqual([policy.priorities, policy.predicates], [OWN, schedulerPredicates(RELEASES[0])]);
  assertRefused(
    () => schedulerPolicy({ ...RELEASES[0], overrides: OWN }),
    /overrides: expected a map/,
  );
  assertRefused(
    () => schedulerPolicy({ ...RELEASES[0], overrides: { priority: OWN } }),
    /Unknown option "overrides.priority"/,
  );
});
