import { InputError, type Problem } from "../../../lib/core/errors.ts";
import { describeType, isFields } from "../../../lib/core/json.ts";
import type { Fields } from "../../../lib/core/object.ts";
import { visitDocuments } from "../../../lib/manifests/read_text.ts";

type Place = Omit<Problem, "message">;

/** The options of one VM, and where each was written. */
export interface OptionSet {
  options: Fields;
  placeOf(option?: string): Place;
}

/** One set for each document. What cannot be read is added to `problems`. */
export async function readOptionFiles(
  paths: readonly string[],
  problems: Problem[],
): Promise<OptionSet[]> {
  const sets: OptionSet[] = [];
  const ifEmpty = "It holds no options of a VM";
  await visitDocuments(paths, { problems, ifEmpty }, (options, { file, line, text }) => {
    sets.push(toOptionSet(options, text, line, file));
  });
  return sets;
}

function toOptionSet(options: unknown, text: string, line: number, file?: string): OptionSet {
  if (!isFields(options)) {
    const received = describeType(options);
    const message = `Expected the options of one VM in each document, received ${received}`;
    throw new InputError([{ file, line, message }]);
  }
  let offsets: Map<string, number> | undefined;
  const placeOf = (option = ""): Place => {
    offsets ??= optionLines(text);
    return { file, line: line + (offsets.get(option) ?? 0) };
  };
  return { options, placeOf };
}

/** The line of each option, from 0. Options are the least indented keys that start a line. */
function optionLines(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  let least = Infinity;
  text.split("\n").forEach((line, offset) => {
    const [, indent = "", key] = /^([ \t]*)["']?([\w-]+)["']?\s*:/.exec(line) ?? [];
    if (key === undefined || indent.length > least) return;
    if (indent.length < least) lines.clear();
    least = indent.length;
    lines.set(key, offset);
  });
  return lines;
}
