// The vocabulary that operators share, whichever way they spell it.

/** What a word in a status says of the object. */
export type Meaning = "good" | "busy" | "bad";

/** `ACK.ResourceSynced` and `DEPLOYED_NOT_READY` as lower-case words with spaces between. */
export function toWords(text: string): string {
  return text.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ")
    .replace(/[^a-z\d]+/gi, " ").trim().toLowerCase();
}

/** Matches text from `toWords` that has one of the words, which are separated by commas. */
export function anyWord(list: string): RegExp {
  return new RegExp(`\\b${oneOf(list)}\\b`);
}

function oneOf(list: string): string {
  return `(?:${list.split(/,\s*/).join("|")})`;
}

const GOOD_WORDS = `ready, available, healthy, succeeded, success, successful, successfully,
  completed?, synced, synchroni[sz]ed, in sync, up to date, reconciled, accepted, admitted, approved,
  programmed, resolved, valid, validated, compliant, deployed, installed, provisioned, established,
  initiali[sz]ed, configured, applied, bound, connected`;
/** As the type of a condition, these may be false on an object that is merely idle. */
const GOOD_STATES = "running, active, green, ok, online, done, finished, created, serving, passed";

const BAD = anyWord(`fail(?:ed|ures?|ing|s)?, err, error(?:s|ed)?, fatal, faulted, crash(?:ed)?,
  degraded, abnormal, invalid, unhealthy, unavailable, unreachable, unschedulable, unsuccessful, unrecoverable,
  rejected, denied, refused, forbidden, aborted, cancell?ed, stalled, blocked, broken, lost,
  misconfigured, conflict(?:ed)?, timeout, timed out, exceeded, back ?off, terminal, stuck,
  insufficient, irreconcilable`);
const BAD_STATE =
  /^(?:red|critical|warning|down|offline|orphaned|expired|inconclusive|dead|evicted|disconnected)$/;
const BUSY = anyWord(`pending, waiting, queued, in ?progress, progressing, reconciling, creating,
  initiali[sz]ing, provisioning, deploying, installing, starting, updating, upgrading, restarting,
  rolling, scaling up, scaling down, partial(?:ly)?`);
const BUSY_STATE =
  /^(?:new|init|unknown|yellow|missing|out of sync|outdated|requested|incomplete)$/;
const NEGATED = new RegExp(
  `\\b(?:not|non|un) ?(?:yet )?${oneOf(`${GOOD_WORDS}, running, started, found`)}\\b`,
);
const GOOD_STATE = anyWord(`${GOOD_WORDS}, ${GOOD_STATES}`);
/** Most states in -ing are steps on the way. These are how a healthy thing spends its life. */
const STEADY = anyWord(`running, serving, listening, watching, monitoring, streaming, replicating,
  working, operating, passing, polling, leading, following, publishing, accepting`);
const DENIAL = /^(?:no|not|without) /;
// Anything longer is a sentence, in which only the first word can be trusted.
const MOST_WORDS = 7;

/** Conditions that an object needs, by the last word of their type. */
export const NEEDED: RegExp = new RegExp(`\\b${oneOf(`${GOOD_WORDS}, resolved refs`)}$`);

/** Whether a condition's type or reason names a problem, as `FetchFailed` does and `NoErrors` not. */
export function namesProblem(words: string): boolean {
  return !DENIAL.test(words) && BAD.test(words);
}

/** Whether it names something that is not so yet, as `NotReady` and `RollingUpdate` do. */
export function namesWork(words: string): boolean {
  return NEGATED.test(words) || (!DENIAL.test(words) && BUSY.test(words));
}

/** The meaning of a value such as `phase`, if it has a known one. */
export function meaningOf(words: string): Meaning | undefined {
  const each = words.split(" ");
  if (each.length > MOST_WORDS) return /^(?:error|failed) /.test(words) ? "bad" : undefined;
  if (namesProblem(words) || BAD_STATE.test(words)) return "bad";
  if (namesWork(words) || BUSY_STATE.test(words)) return "busy";
  const isStep = (word = ""): boolean => word.endsWith("ing") && !STEADY.test(word);
  if (isStep(each[0])) return "busy";
  if (GOOD_STATE.test(words)) return "good";
  return isStep(each.at(-1)) ? "busy" : undefined;
}
