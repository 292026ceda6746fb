// What the fields in the status of an unknown kind say, going by their names.
import { isFields } from "../../core/json.ts";
import type { Fields, Manifest } from "../../core/object.ts";
import { countOf, entriesOf, explained, statusOf, textOf } from "../../core/status.ts";
import { progressing, type Readiness, ready, stuck } from "../verdict.ts";
import { judgeConditions } from "./conditions.ts";
import { anyWord, type Meaning, meaningOf, toWords } from "./words.ts";

/** Fields about the past, the future or something optional. */
const NOT_NOW = anyWord(
  `last(?! observed), latest, previous, prev, history, old, next, desired, target, spec,
  template, events?, backups?`,
);
const STATE = /\b(?:phase|state|status|health)$/;
const FLAG =
  /^(?:is )?(?:ready|ready to use|healthy|valid|available|synced|applied|success|succeeded)$/;
const ERROR = /^(?:errors?|(?:err|error|failure) (?:msg|message|reason))$/;
const UNDER_WAY = /^(?:running|active|created|submitted|scheduled|started)$/;
const RUN = /(?:Run|Job|Workflow|Experiment|Backup|Restore|Snapshot|Migration|Clone|Build)$/;
const SUMMARIES = ["phase", "state", "status"];
const DEEPEST = 2;

const VERDICTS: Record<Meaning, typeof ready> = { good: ready, busy: progressing, bad: stuck };

/** A verdict from each field that says something, the outermost first. */
export function judgeFields(object: Manifest, part: Fields, path: string[] = []): Readiness[] {
  const place = path.map((key) => `${key}.`).join("");
  const fields = Object.entries(part).filter(([key]) => !NOT_NOW.test(toWords(key)));
  const own = [
    ...judgeConditions(object, part.conditions, path.length > 0 ? `${path.join(".")}: ` : ""),
    ...fields.flatMap(([key, value]) => judgeField(object, part, key, value, place) ?? []),
    ...judgeCounts(part, path.length === 0 ? object.spec : undefined, place),
  ];
  if (path.length === DEEPEST) return own;
  // An object that sums itself up as healthy may still list a step that failed and was retried.
  const isSummedUp = SUMMARIES.some((key) => meaningOf(toWords(textOf(part[key]))) === "good");
  const nested = fields.flatMap(([key, value]) => {
    const inner = [...path, textOf(key)];
    if (isFields(value)) {
      return judgeFields(object, isSummedUp ? { conditions: value.conditions } : value, inner);
    }
    // A list may be of past runs or of other objects, but its conditions and counts are this one's.
    return entriesOf(value).flatMap((entry, index) => {
      const place = `${inner.join(".")}[${index}]: `;
      const counts = isSummedUp ? [] : judgeCounts(entry, undefined, place);
      return [...judgeConditions(object, entry.conditions, place), ...counts];
    });
  });
  return [...own, ...nested];
}

/** Whether objects of this kind run to an end, so that running is not yet success. */
export function runsToCompletion({ kind = "" }: Manifest): boolean {
  return RUN.test(kind) && !/Cron|Schedul|Session|Stream/.test(kind);
}

function judgeField(
  object: Manifest,
  part: Fields,
  key: string,
  value: unknown,
  place: string,
): Readiness | undefined {
  const name = toWords(key);
  const label = `${place}${textOf(key)}`;
  if (ERROR.test(name)) {
    const [error] = [value].flat();
    const message = textOf(isFields(error) ? error.message : error);
    return message ? stuck(`${label}: ${message}`) : undefined;
  }
  const flag = statusOf({ status: value }).toLowerCase();
  if (FLAG.test(name) && (flag === "true" || flag === "false")) {
    if (flag === "true") return ready(`${label} is true`);
    const isRefused = /\b(?:error|fatal|failed)\b/i.test(textOf(part.message));
    return (isRefused ? stuck : progressing)(explained(`${label} is false`, part));
  }
  const text = textOf(value);
  const [, have, want] = /^(\d+) ?\/ ?(\d+)$/.exec(text) ?? [];
  if (want && /\b(?:ready|replicas)\b/.test(name)) {
    return (Number(have) < Number(want) ? progressing : ready)(`${label} ${text}`);
  }
  if (!STATE.test(name)) return undefined;
  const words = toWords(text);
  // A field such as `replicationStatus` may be about a part that was never asked for.
  if (name.includes(" ") && /^(?:unknown|missing)$/.test(words)) return undefined;
  const isUnderWay = runsToCompletion(object) && UNDER_WAY.test(words);
  const meaning = isUnderWay ? "busy" : meaningOf(words);
  return meaning && VERDICTS[meaning](explained(`${label} ${text}`, part));
}

/** Compares each count such as `readyReplicas` or `availableNodes` with the number wanted. */
function judgeCounts(part: Fields, spec: Fields | undefined, place: string): Readiness[] {
  const wanted = (noun: string): number | undefined =>
    [
      spec?.[noun.toLowerCase()],
      part[`desired${noun}`],
      part[`expected${noun}`],
      part[noun.toLowerCase()],
    ]
      .find(Number.isInteger);
  const pairs = Object.keys(part).flatMap((key): [string, number | undefined][] => {
    const [, noun] = /^(?:ready|available|updated)([A-Z][a-z]+s)$/.exec(key) ?? [];
    if (noun) return [[key, wanted(noun)]];
    if (key === "ready" && Number.isInteger(part.ready)) return [[key, part.desired ?? part.size]];
    return /^number(?:Ready|Available)$/.test(key) ? [[key, part.desiredNumberScheduled]] : [];
  });
  // Go leaves out a count of 0, so its companions are the only sign of it.
  const isNoneReady = !("readyReplicas" in part || "availableReplicas" in part) &&
    ("updatedReplicas" in part || countOf(part.unavailableReplicas) > 0);
  if (isNoneReady) pairs.push(["readyReplicas", wanted("Replicas")]);
  const strategy = spec?.updateStrategy;
  const keepsOld = strategy?.type === "OnDelete" ||
    Boolean(strategy?.partition || strategy?.rollingUpdate?.partition);
  const signs = pairs.flatMap(([key, want]) => {
    if (typeof want !== "number" || (keepsOld && key.startsWith("updated"))) return [];
    const have = countOf(part[key]);
    return (have < want ? progressing : ready)(`${place}${key} ${have} of ${want}`);
  });
  // That replicas exist is no sign of success, but too few of them is one of work.
  const [have, want] = [part.replicas ?? part.currentReplicas, wanted("Replicas") ?? 0];
  if (Number.isInteger(have) && have < want) {
    signs.push(progressing(`${place}replicas ${have} of ${want}`));
  }
  const unavailable = countOf(part.unavailableReplicas);
  if (unavailable > 0) signs.push(progressing(`${place}unavailableReplicas ${unavailable}`));
  return signs;
}
