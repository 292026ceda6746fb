// What the conditions of an unknown kind say, going by their names.
import type { Fields, Manifest } from "../../core/object.ts";
import { entriesOf, explained, staleness, statusOf, textOf } from "../../core/status.ts";
import { progressing, type Readiness, ready, stuck } from "../verdict.ts";
import { anyWord, meaningOf, namesProblem, namesWork, NEEDED, toWords } from "./words.ts";

/** Controllers renew these for each generation. Others may be set once and then left. */
const RENEWED = anyWord("ready, available, synced, healthy, accepted, programmed, resolved refs");
/** When these are false, the spec was looked at and refused. */
const REFUSALS = anyWord("accepted, admitted, valid, resolved refs");
/** Reasons for which a condition is false on an object that has all that it asked for. */
const NOT_ASKED_FOR = anyWord(`disabled, skipped, not enabled, not configured, not required,
  not needed, not requested, not applicable, not used`);
/** These are false on an idle object too, so they count only with a reason such as `NotFound`. */
const IN_USE = /^(?:active|running)$/;
const LACKING = anyWord("not found, not exist, missing");
/** News of a release, and steps that are taken only in some event. */
const OPTIONAL = /\b(?:update|upgrade|version)s? available$|^on /;

/** A verdict from each condition that says something. `place` is where they are, for messages. */
export function judgeConditions(object: Manifest, list: unknown, place = ""): Readiness[] {
  const conditions = entriesOf(list);
  const isAllStale = conditions.every((condition) => staleness(object, condition));
  return conditions.flatMap((condition) => {
    const type = textOf(condition.type);
    const words = toWords(type.slice(type.lastIndexOf("/") + 1));
    const stale = staleness(object, condition);
    if (stale) {
      const counts = isAllStale || RENEWED.test(words) && !namesWork(words);
      return counts ? progressing(`${place}${type} is out of date: ${stale}`) : [];
    }
    const described = explained(`${place}${type}=${statusOf(condition)}`, condition);
    return verdictFor(words, condition)?.(described) ?? [];
  });
}

function verdictFor(type: string, condition: Fields): typeof ready | undefined {
  const status = statusOf(condition);
  const reason = toWords(textOf(condition.reason));
  if (OPTIONAL.test(type)) return undefined;
  if (namesProblem(type)) return status === "True" ? stuck : undefined;
  if (type === "progressing") {
    // As on a Deployment, it may stay true once all is done, and turn false when time has run out.
    if (namesProblem(reason)) return stuck;
    return status === "True" && meaningOf(reason) !== "good" ? progressing : undefined;
  }
  if (namesWork(type)) {
    if (status !== "True") return undefined;
    return namesProblem(reason) ? stuck : progressing;
  }
  const isNeeded = NEEDED.test(type);
  if (status === "True") return isNeeded ? ready : undefined;
  if (status === "" || NOT_ASKED_FOR.test(reason)) return undefined;
  const isLacking = IN_USE.test(type) && LACKING.test(reason);
  if (status === "False" && (namesProblem(reason) || REFUSALS.test(type) || isLacking)) {
    return stuck;
  }
  return isNeeded || (status === "Unknown" && namesWork(reason)) ? progressing : undefined;
}
