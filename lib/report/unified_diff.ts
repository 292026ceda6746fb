import type { StructuredPatchHunk as Hunk } from "diff";
import { structuredPatch } from "diff/lib/patch/create.js";
import { getOwn, isFields, parseJson, setOwn, sortedJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import type { Result } from "../core/result.ts";
import { maskSecret } from "../core/secrets.ts";
import { toYaml } from "../manifests/yaml.ts";
import { contentOf } from "../merge/diff.ts";

const CONTEXT_LINES = 3;
// The search for the shortest diff is quadratic in its length, so a rewrite is shown as one.
const MOST_EDITS = 2000;

/** What `formatDiff` resolves to, for a caller that can afford to load YAML at once. */
export function unifiedDiff(result: Result<unknown>): string {
  if (!result.diff) return "";
  const { before, after } = result.diff;
  const context = before && after && isFields(result.object)
    ? maskSecret(contentOf(result.object))
    : {};
  const render = (side: Fields | null, other: Fields | null): string =>
    side ? toYaml(parseJson(sortedJson(restore(context, side, other ?? {})))) : "";
  const old = render(before, after);
  const now = render(after, before);

  const options = { context: CONTEXT_LINES, maxEditLength: MOST_EDITS };
  const shortest = old && now ? structuredPatch("", "", old, now, "", "", options) : undefined;
  const hunks = shortest?.hunks ?? [rewrite(old, now)];
  if (hunks.length === 0) return "";
  const name = formatRef(result.ref);
  return [`--- ${name} (before)`, `+++ ${name} (after)`, ...hunks.flatMap(hunkLines), ""]
    .join("\n");
}

function rewrite(old: string, now: string): Hunk {
  const marked = (text: string, mark: string): string[] =>
    text.split("\n").slice(0, -1).map((line) => mark + line);
  const removed = marked(old, "-");
  const added = marked(now, "+");
  return {
    oldStart: old ? 1 : 0,
    oldLines: removed.length,
    newStart: now ? 1 : 0,
    newLines: added.length,
    lines: removed.concat(added),
  };
}

function hunkLines({ oldStart, oldLines, newStart, newLines, lines }: Hunk): string[] {
  return [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines];
}

/** One whole state of the object: `side` laid over `context`, less what only `other` has. */
function restore(context: Fields, side: Fields, other: Fields): Fields {
  const whole = { ...context };
  for (const name of Object.keys(other)) delete whole[name];
  for (const [name, value] of Object.entries(side)) {
    const around = getOwn(context, name);
    const opposite = getOwn(other, name);
    const isPartial = isFields(value) && isFields(opposite) && isFields(around);
    setOwn(whole, name, isPartial ? restore(around, value, opposite) : value);
  }
  return whole;
}
