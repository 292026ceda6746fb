import { checkValues } from "../../core/check.ts";
import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { derived, merge, mergeAt, moved } from "./layers.ts";
import { HARD, SOFT, WEIGHT } from "./vm_rules.ts";

const FIELDS = {
  affinity: "podAffinity",
  antiAffinity: "podAntiAffinity",
  nodeAffinity: "nodeAffinity",
};

export function addAffinity(instance: Fields, options: Fields, problems: Problems): void {
  for (const [option, field] of Object.entries(FIELDS)) {
    const { hard, soft } = options[option] ?? {};
    const isNode = option === "nodeAffinity";
    const set = (strength: string, rules: Fields[], value: unknown): void => {
      for (const rule of rules) checkRule(rule, problems);
      // An empty list of node terms would match no node, so no rules means no field.
      if (rules.length === 0) delete instance.affinity?.[field]?.[strength];
      else {
        const layer = derived({ [field]: { [strength]: value } }, pathOf(rules));
        instance.affinity = merge(instance.affinity, layer);
      }
    };
    if (hard) {
      const terms = hard.map(isNode ? nodeTerm : podTerm);
      set(HARD, hard, isNode ? { nodeSelectorTerms: terms } : terms);
    }
    if (soft) set(SOFT, soft, soft.map((rule: Fields) => weighted(rule, isNode)));
  }
}

function nodeTerm(rule: Fields): Fields {
  return rule.term ?? {};
}

function podTerm(rule: Fields): Fields {
  return mergeAt(
    pathOf(rule),
    moved(rule, "term", "labelSelector"),
    derived({ topologyKey: "kubernetes.io/hostname" }, pathOf(rule)),
    moved(rule, "topologyKey", "topologyKey"),
  );
}

function weighted(rule: Fields, isNode: boolean): Fields {
  const term = isNode ? { preference: nodeTerm(rule) } : { podAffinityTerm: podTerm(rule) };
  return merge(derived({ weight: 1, ...term }, pathOf(rule)), moved(rule, "weight", "weight"));
}

function checkRule(rule: Fields, problems: Problems): void {
  if (rule.weight !== undefined) checkValues(rule.weight, WEIGHT, pathOf(rule, "weight"), problems);
  const tests = Object.values<Fields>(rule.term ?? {});
  if (tests.some((test) => Object.keys(test).length > 0)) return;
  problems.lacks(pathOf(rule), "its term is empty; say what to match, as with matchExpressions");
}
