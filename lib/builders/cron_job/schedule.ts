import { type ScalarRule, text } from "../../core/rules.ts";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DAYS = "sun mon tue wed thu fri sat".split(" ");
const FIELDS: [least: number, most: number, names?: string[]][] = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, MONTHS],
  [0, 6, DAYS],
];
const SHORT_ZONES = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET".split(" ");
const MACRO = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?[hms])+)$/;

/** The server would refuse a bad one too, but only after the account and its rules were written. */
export const SCHEDULE: ScalarRule = text(
  'minute, hour, day, month and weekday (0 to 6), as in "30 2 * * mon-fri", or a word such as @daily; a time zone has its own option',
  (schedule) => {
    const fields = schedule.trim().toLowerCase().split(/\s+/);
    return MACRO.test(schedule) || fields.length === FIELDS.length &&
        FIELDS.every((bounds, i) =>
          fields[i]?.split(",").every((item) => isRange(item, ...bounds))
        );
  },
);

function isRange(item: string, least: number, most: number, names: string[] = []): boolean {
  const [isWellFormed, from, to = from] =
    /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(item) ?? [];
  if (from === undefined || to === undefined) return !!isWellFormed;
  const valueOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : least + names.indexOf(word);
  return least <= valueOf(from) && valueOf(from) <= valueOf(to) && valueOf(to) <= most;
}

export const TIME_ZONE: ScalarRule = text("a time zone such as Europe/Paris or UTC", (timeZone) => {
  try {
    // Unlike the server, Intl takes offsets, names in any case, and Java's PST, IST and the like.
    const known = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    return /^[A-Z]/.test(timeZone) && (timeZone.length !== 3 || SHORT_ZONES.includes(timeZone)) &&
      (known === timeZone || known.toLowerCase() !== timeZone.toLowerCase());
  } catch {
    return false;
  }
});
