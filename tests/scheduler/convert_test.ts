import assert from "node:assert/strict";
import * as fc from "fast-check";
import { InputError } from "../../lib/core/errors.ts";
import {
  convertSchedulerPolicy,
  schedulerPolicy,
  schedulerProfile,
} from "../../lib/scheduler/mod.ts";
import { assertRefused, CURVE, FULL_POLICY, policyOf, problemsOf } from "./fixtures.ts";

const DEFAULTS = schedulerPolicy({ deploymentType: "origin", version: "3.11" });
const priority = (name, weight = 1, argument) => ({ name, weight, argument });
const spreadOver = (label) => priority(label, 1, { serviceAntiAffinity: { label } });
const curve = (fields) => priority("Curve", 1, { requestedToCapacityRatioArguments: fields });
const constraint = (topologyKey, maxSkew) => ({
  topologyKey,
  maxSkew,
  whenUnsatisfiable: "ScheduleAnyway",
});

function convert(fields, options) {
  const { config, warnings } = convertSchedulerPolicy(policyOf(fields), {
    drop: ["Region"],
    ...options,
  });
  const [{ plugins, pluginConfig }] = config.profiles;
  return {
    config,
    warnings,
    weights: plugins.score?.enabled.map(({ name, weight }) => `${name} ${weight}`),
    args: Object.fromEntries(pluginConfig.map(({ name, args }) => [name, args])),
  };
}

Deno.test("the 3.11 defaults become six scorers and three warnings", () => {
  const { config, weights, args, warnings } = convert(DEFAULTS);
  assert.deepEqual(Object.keys(config), ["apiVersion", "kind", "profiles"]);
  assert.equal(config.profiles[0].schedulerName, "default-scheduler");
  assert.deepEqual(Object.keys(config.profiles[0].plugins), ["score"]);
  assert.deepEqual(config.profiles[0].plugins.score.disabled, [{ name: "*" }]);
  assert.deepEqual(weights, [
    "PodTopologySpread 3",
    "InterPodAffinity 1",
    "NodeResourcesFit 1",
    "NodeResourcesBalancedAllocation 1",
    "NodeAffinity 1",
    "TaintToleration 1",
  ]);
  assert.deepEqual(args, {
    NodeResourcesFit: { scoringStrategy: { type: "LeastAllocated" } },
    PodTopologySpread: {
      defaultingType: "List",
      defaultConstraints: [constraint("kubernetes.io/hostname", 3), constraint("zone", 1)],
    },
  });
  assert.equal(warnings.length, 3);
  assert.match(warnings.join("\n"), /AvoidPods.*PreferNoSchedule.*\n.*Zone.*\n.*Region.*affinity/);
});

Deno.test("no priorities keep the stock scorers, and an empty list turns them off", () => {
  assert.deepEqual(convert({}).config.profiles[0].plugins, {});
  assert.deepEqual(convert({ priorities: null }).config.profiles[0].plugins, {});
  assert.deepEqual(convert({ priorities: [] }).weights, []);
  const dropped = convert({
    priorities: ["Equal", "ResourceLimits"].map((n) => priority(`${n}Priority`)),
  });
  assert.deepEqual(dropped.weights, []);
  assert.match(dropped.warnings.join("\n"), /^Priority 2 \(ResourceLimitsPriority\) .* dropped$/);
});

Deno.test("the heaviest resource strategy is kept, or the first on a tie", () => {
  const least = (weight) => priority("LeastRequestedPriority", weight);
  const most = (weight) => priority("MostRequestedPriority", weight);
  for (
    const [priorities, weight, type, dropped] of [
      [[least(1), most(2), curve(CURVE)], 2, "MostAllocated", 2],
      [[most(2), least(2)], 2, "MostAllocated", 1],
      [[least(2), most(3), least(2)], 4, "LeastAllocated", 1],
    ]
  ) {
    const { weights, args, warnings } = convert({ priorities });
    assert.deepEqual(weights, [`NodeResourcesFit ${weight}`]);
    assert.deepEqual(args.NodeResourcesFit, { scoringStrategy: { type } });
    assert.equal(warnings.length, dropped);
  }
});

Deno.test("spreading priorities share one list of constraints", () => {
  const spread = (...priorities) => convert({ priorities }).args.PodTopologySpread;
  const [even, service] = [
    priority("EvenPodsSpreadPriority"),
    priority("ServiceSpreadingPriority"),
  ];
  assert.deepEqual(spread(even), { defaultingType: "List" });
  assert.equal(spread(even, service), undefined);
  assert.deepEqual(spread(even, spreadOver("rack")).defaultConstraints, [constraint("rack", 1)]);
  assert.deepEqual(spread(spreadOver("kubernetes.io/hostname"), service).defaultConstraints, [
    constraint("kubernetes.io/hostname", 3),
  ]);
});

Deno.test("a rename that matches no label is a warning", () => {
  const { warnings } = convert(FULL_POLICY, { renameLabels: { rakc: "example.com/rack" } });
  assert.equal(warnings.at(-1), 'The Policy has no label "rakc" to rename; did you mean "rack"?');
});

Deno.test("every kind of argument reaches its plugin, with labels renamed", () => {
  const before = structuredClone(FULL_POLICY);
  const renameLabels = { rack: "example.com/rack", ssd: "disk", region: "area" };
  const { config, args, warnings } = convert(FULL_POLICY, {
    renameLabels,
    schedulerName: "legacy",
    kubeconfig: "scheduler.conf",
  });
  assert.deepEqual(FULL_POLICY, before);
  assert.equal(config.profiles[0].schedulerName, "legacy");
  assert.deepEqual(config.clientConnection, { kubeconfig: "scheduler.conf" });
  const has = (key) => ({ key, operator: "Exists" });
  const required = [has("example.com/rack"), has("row"), {
    key: "retiring",
    operator: "DoesNotExist",
  }];
  assert.deepEqual(args, {
    NodeResourcesFit: {
      scoringStrategy: {
        type: "RequestedToCapacityRatio",
        requestedToCapacityRatio: { shape: CURVE.shape },
        resources: CURVE.resources,
      },
    },
    PodTopologySpread: {
      defaultingType: "List",
      defaultConstraints: [constraint("example.com/rack", 1)],
    },
    NodeAffinity: {
      addedAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchExpressions: required }],
        },
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 100, preference: { matchExpressions: [has("disk")] } },
        ],
      },
    },
    InterPodAffinity: { hardPodAffinityWeight: 100 },
  });
  assert.match(warnings.join("\n"), /\(Fast\) now shares[^]*pod affinity on "area"/);
  assert.match(warnings.at(-1), /stay on: TaintToleration, InterPodAffinity$/);
});

Deno.test("an empty labelsPresence adds no term, which would match no node", () => {
  const predicates = [{ name: "None", argument: { labelsPresence: { labels: [] } } }];
  assert.deepEqual(convert({ predicates, hardPodAffinitySymmetricWeight: 0 }).args, {});
});

Deno.test("extenders get today's spelling, whatever the case of their keys", () => {
  assert.deepEqual(convert(FULL_POLICY).config.extenders, [{
    urlPrefix: "https://127.0.0.1/scheduler",
    filterVerb: "filter",
    preemptVerb: "",
    prioritizeVerb: "prioritize",
    bindVerb: "bind",
    weight: 5,
    enableHTTPS: true,
    tlsConfig: { insecure: true, serverName: "extender" },
    httpTimeout: "30000000000ns",
    nodeCacheCapable: true,
    managedResources: [{ name: "example.com/gpu", ignoredByScheduler: true }],
    ignorable: true,
  }]);
  const extenders = [{ httpTimeout: 2n ** 60n }, { httpTimeout: "1m30s" }];
  assert.deepEqual(convert({ extenders }).config.extenders, [
    { httpTimeout: "1152921504606846976ns" },
    { httpTimeout: "1m30s" },
  ]);
});

Deno.test("whatever is dropped gets a warning that names it", () => {
  for (
    const [fields, warning] of [
      [{ alwaysCheckAllPredicates: true }, /alwaysCheckAllPredicates has no equivalent/],
      [{ priorites: [] }, /priorites is not a known field.*did you mean "priorities"/],
      [JSON.parse('{"__proto__": 1}'), /__proto__ is not a known field/],
      [
        { priorities: [], Priorities: [] },
        /priorities is dropped, because it is given again as Priorities/,
      ],
      [{ extenders: [{ apiVersion: "v1beta1" }] }, /^Extender 1: apiVersion .* dropped/],
      [{ extenders: [{ tlsConfig: { nextProtos: [] } }] }, /tlsConfig.nextProtos .* dropped/],
      [
        { priorities: [{ ...spreadOver("zone"), name: "ImageLocalityPriority" }] },
        /\(ImageLocalityPriority\): argument is dropped/,
      ],
    ]
  ) {
    const { warnings } = convert(fields);
    assert.equal(warnings.length, 1, warnings.join("\n"));
    assert.match(warnings[0], warning);
  }
});

Deno.test("what the scheduler would refuse or misread is refused", () => {
  const point = (utilization, score = 1) => ({ utilization, score });
  const refuse = (fields, pattern) => assertRefused(() => convert(fields), pattern);
  for (const weight of [0, -1, 1.5, 2 ** 31, "1", null]) {
    refuse({ priorities: [priority("EqualPriority", weight)] }, /weight .* from 1 to 2147483647/);
  }
  for (
    const [entry, pattern] of [
      [priority("NodeAfinityPriority"), /did you mean "NodeAffinityPriority"/],
      [priority("constructor"), /is not built in/],
      [priority("Own", 1, {}), /exactly one of/],
      [priority("Own", 1, { labelPrefrence: {} }), /did you mean "labelPreference"/],
      [priority("Own", 1, { labelPreference: {}, serviceAntiAffinity: {} }), /exactly one of/],
      [spreadOver("my zone"), /not a valid label key/],
      [curve({ shape: [] }), /at least one point/],
      [curve({ shape: [point(5), point(5)] }), /shape\[1\].utilization must be more/],
      [curve({ shape: [point(101)] }), /from 0 to 100/],
      [curve({ shape: [point(1, 11)] }), /from 0 to 10,/],
      [curve({ ...CURVE, resources: [{ name: "cpu", weight: 101 }] }), /resources\[0\].weight/],
    ]
  ) refuse({ priorities: [entry] }, pattern);
  const heavy = priority("SelectorSpreadPriority", 2 ** 31 - 1);
  refuse({ priorities: [heavy, spreadOver("zone")] }, /PodTopologySpread to 2147483648/);
  refuse({ predicates: [{ name: "PodFits" }] }, /Predicate 1 \(PodFits\) is not built in/);
  refuse({ hardPodAffinitySymmetricWeight: 101 }, /from 0 to 100/);
  refuse({ extenders: [{ bindVerb: "a" }, { bindVerb: "b" }] }, /only one may bind/);
  refuse({ extenders: [{ prioritizeVerb: "rank" }] }, /needs a weight/);
  refuse({ extenders: [{ managedResources: [{ name: "cpu" }] }] }, /not an extended resource/);
  const managing = { managedResources: [{ name: "example.com/gpu" }] };
  refuse({ extenders: [managing, managing] }, /managed twice/);
  refuse(
    { extenders: [{ tlsConfig: { keyData: "a-key" } }] },
    /: tlsConfig.keyData must be base64$/,
  );
  refuse({ kind: "ConfigMap" }, /policy.cfg/);
  refuse({ apiVersion: "audit.k8s.io/v1" }, /Expected a scheduler Policy/);
  assertRefused(() => convertSchedulerPolicy({}), /a map with no kind/);
  assertRefused(() => convert({}, { renameLabels: { zone: "" } }), /renameLabels.zone/);
  assertRefused(() => convert({}, { renameLabel: {} }), /did you mean "renameLabels"/);
});

Deno.test("all the problems of a Policy come at once", () => {
  const fields = { priorities: [priority("Nope", 0)], predicates: ["HostName"], extenders: {} };
  assert.equal(problemsOf(() => convert(fields)).length, 4);
});

Deno.test("any JSON in any place of a Policy gives plain JSON or an InputError", async () => {
  const pathsOf = (value) =>
    typeof value !== "object" || value === null ? [] : Object.keys(value).flatMap((
      key,
    ) => [[key], ...pathsOf(value[key]).map((p) => [key, ...p])]);
  const paths = fc.constantFrom(...pathsOf(FULL_POLICY));
  await fc.assert(
    fc.property(paths, fc.jsonValue({ maxDepth: 2 }), (path, value) => {
      const policy = structuredClone(FULL_POLICY);
      path.slice(0, -1).reduce((parent, key) => parent[key], policy)[path.at(-1)] = value;
      try {
        const { config } = convertSchedulerPolicy(policy, { drop: ["Region"] });
        assert.deepEqual(JSON.parse(JSON.stringify(config)), config);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
    }),
    { seed: 4, numRuns: 2000 },
  );
});

Deno.test("schedulerProfile gives fresh settings for OpenShift 4's three profiles", () => {
  const settings = (name) => schedulerProfile(name).profiles[0];
  const off = { disabled: [{ name: "*" }] };
  assert.deepEqual(settings("LowNodeUtilization").plugins, {});
  settings("NoScoring").plugins.score.disabled.pop();
  assert.deepEqual(settings("NoScoring").plugins, { preScore: off, score: off });
  const { plugins, pluginConfig } = settings("HighNodeUtilization");
  assert.deepEqual(plugins.score, {
    disabled: [{ name: "NodeResourcesBalancedAllocation" }],
    enabled: [{ name: "NodeResourcesFit", weight: 5 }],
  });
  assert.deepEqual(pluginConfig[0].args, { scoringStrategy: { type: "MostAllocated" } });
  for (const name of ["High", "constructor", undefined]) {
    assertRefused(() => schedulerProfile(name), /expected LowNodeUtilization, /);
  }
});

Deno.test("skipUnknown leaves out each custom entry with a warning, and converts the rest", () => {
  const known = { predicates: DEFAULTS.predicates, priorities: [priority("NodeAffinityPriority")] };
  const custom = {
    predicates: [...known.predicates, { name: "HasGpu" }],
    priorities: [...known.priorities, priority("Cheap"), priority("Rack", 1, { rack: {} })],
  };
  assertRefused(
    () => convert({ predicates: custom.predicates }),
    /\(HasGpu\) is not built in.*skipUnknown: true/,
  );
  const { config, warnings } = convert(custom, { skipUnknown: true });
  assert.deepEqual(config, convert(known).config);
  const skipped = warnings.filter((warning) => warning.endsWith("is skipped"));
  assert.deepEqual(skipped.map((warning) => /\((\w+)\)/.exec(warning)[1]), [
    "Cheap",
    "Rack",
    "HasGpu",
  ]);

  const typo = convert({ priorities: [priority("NodeAfinityPriority")] }, { skipUnknown: true });
  assert.match(typo.warnings[0], /is skipped; did you mean "NodeAffinityPriority"/);
  const broken = { priorities: [priority("NodeAffinityPriority", 0)] };
  assertRefused(() => convert(broken, { skipUnknown: true }), /weight must be/);
});

Deno.test("a hard rule with no equivalent is refused unless the option drop names it", () => {
  const argument = { serviceAffinity: { labels: ["rack"] } };
  for (const name of ["Rack", "PodFitsResources"]) {
    const policy = { predicates: [...DEFAULTS.predicates, { name, argument }] };
    assertRefused(
      () => convert(policy, { skipUnknown: true }),
      RegExp(`${name}. cannot be converted`),
    );
    const { warnings } = convert(policy, { drop: ["Region", name] });
    assert.match(warnings.at(-1), RegExp(`${name}. is dropped`));
  }
  assertRefused(() => convertSchedulerPolicy(DEFAULTS), /Region.*--drop/);
});
