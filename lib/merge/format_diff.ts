import type { StructuredPatchHunk as Hunk } from "diff";
import { getOwn, isFields, parseJson, setOwn, sortedJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import type { Result } from "../core/result.ts";
import { maskSecret } from "../core/secrets.ts";
import { contentOf } from "./diff.ts";

const CONTEXT_LINES = 3;
// The search for the shortest diff is quadratic in its length, so a rewrite is shown as one.
const MOST_EDITS = 2000;

/**
 * Shows what a write changed as a unified diff of YAML, without colour and with Secret values
 * masked.
 *
 * @example Print what an apply would change
 * ```ts ignore
 * import { apply, connect, formatDiff, loadManifests } from "@keelson/keelson";
 *
 * await using cluster = await connect();
 * const report = await apply(cluster, await loadManifests("deploy/"), { dryRun: true });
 * for (const result of report.results) console.log(await formatDiff(result));
 * ```
 *
 * @param result The outcome of a write for one object.
 * @returns Lines that each end in a newline; empty if nothing changed.
 */
export async function formatDiff(result: Result<unknown>): Promise<string> {
  if (!result.diff) return "";
  const [{ structuredPatch }, { toYaml }] = await Promise.all([
    import("diff"),
    import("../manifests/yaml.ts"),
  ]);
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
