import { isDnsLabel, isDnsSubdomain } from "../../core/names.ts";
import type { Problems } from "../../core/problems.ts";
import { VERB } from "../../core/rules.ts";
import { didYouMean } from "../../core/suggest.ts";
import { KNOWN_RESOURCES, SUBRESOURCES } from "./resources.ts";

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

/** The rules of a Role, and those that only a ClusterRole can grant. */
export interface Grants {
  namespaced: PolicyRule[];
  clusterWide: PolicyRule[];
}

interface RuleTarget {
  group: string;
  resource: string;
  namespaced: boolean;
}

/** Opening one is a `get` over a WebSocket, and a `create` for kubectl and for newer servers. */
const STREAM = /^pods\/(exec|attach|portforward)$/;

/** Reads texts such as `get,list:pods,deploy/scale`. A rule has one resource, so grants no more. */
export function parseGrants(allow: readonly string[], problems: Problems): Grants {
  const grants: Grants = { namespaced: [], clusterWide: [] };
  for (const given of allow) {
    const refuse = (reason: string): void =>
      problems.add(`Cannot allow ${JSON.stringify(given)}: ${reason}`);
    const [verbs, kinds, ...others] = given.split(":").map(splitList);
    if (!verbs || !kinds || others.length > 0 || [...verbs, ...kinds].includes("")) {
      refuse("expected VERBS:KINDS, such as get,list:pods,deployments");
      continue;
    }
    const stray = verbs.find((verb) => !VERB.valid?.(verb));
    if (stray) refuse(`"${stray}" is not ${VERB.expected}`);
    for (const target of kinds.map(readKind)) {
      if (typeof target === "string") refuse(target);
      else grant(grants[target.namespaced ? "namespaced" : "clusterWide"], target, verbs);
    }
  }
  return grants;
}

function splitList(text: string): string[] {
  return text.split(",").map((word) => word.trim());
}

function grant(rules: PolicyRule[], { group, resource }: RuleTarget, verbs: string[]): void {
  let rule = rules.find((rule) => rule.apiGroups[0] === group && rule.resources[0] === resource);
  if (!rule) rules.push(rule = { apiGroups: [group], resources: [resource], verbs: [] });
  const opens = STREAM.test(resource) && verbs.some((verb) => verb === "get" || verb === "create");
  rule.verbs = [...new Set([...rule.verbs, ...verbs, ...opens ? ["get", "create"] : []])];
}

/** `KIND[[.VERSION].GROUP][/SUBRESOURCE]`, or what is wrong with it. */
function readKind(typed: string): RuleTarget | string {
  const [, name = "", qualifier, subresource] =
    /^([^./]*)(?:\.([^/]*))?(?:\/(.*))?$/s.exec(typed) ??
      [];
  // kubectl takes `deployments.v1.apps`, but a custom group's own name may start like that.
  const unversioned = qualifier?.replace(/^v\d+((alpha|beta)\d+)?\./, "");
  const group = KNOWN_RESOURCES.some((known) => known.group === unversioned)
    ? unversioned
    : qualifier;
  const below = subresource === undefined ? "" : `/${subresource}`;
  const inGroup = KNOWN_RESOURCES.filter((known) => group === undefined || known.group === group);
  const known = inGroup.find(({ names }) => names.includes(name.toLowerCase()));
  if (known) {
    // Below `userextras` comes the name of any extra field.
    if (SUBRESOURCES.includes(subresource ?? "*") || known.plural === "userextras") {
      return { group: known.group, resource: known.plural + below, namespaced: known.namespaced };
    }
    const advice = didYouMean(subresource!, SUBRESOURCES) || "; a rule cannot name one object";
    return `"${subresource}" is no subresource${advice}`;
  }
  if (name === "*" && group === undefined) {
    return { group: "*", resource: name + below, namespaced: true };
  }
  const advice = didYouMean(name, inGroup.flatMap(({ names }) => names));
  const isPlural = name === "*" || isDnsLabel(name);
  // Only Kubernetes' own groups have no dot, and their kinds are all known.
  const isOpen = group !== undefined && isDnsSubdomain(group) &&
    (group.includes(".") || name === "*" && inGroup.length > 0);
  if (isPlural && isOpen && (subresource === undefined || isDnsLabel(subresource))) {
    const isClusterWide = name === "*" && inGroup.length > 0 &&
      inGroup.every(({ namespaced }) => !namespaced);
    return { group, resource: name + below, namespaced: !isClusterWide };
  }
  return `"${typed}" is no built-in kind${
    advice || "; name any other as PLURAL.GROUP, such as certificates.cert-manager.io"
  }`;
}
