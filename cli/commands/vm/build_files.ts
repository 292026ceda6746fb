import { InputError, type Problem } from "../../../lib/core/errors.ts";
import { describeType, isFields } from "../../../lib/core/json.ts";
import type { Fields } from "../../../lib/core/object.ts";
import { parseDocument, splitText } from "../../../lib/manifests/documents.ts";
import { Allowance, noteProblem } from "../../../lib/manifests/limits.ts";
import { readSource } from "../../../lib/manifests/read_text.ts";
import { toSource } from "../../../lib/manifests/source.ts";
import type { DocumentText } from "../../../lib/manifests/split_documents.ts";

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
  const allowance = new Allowance();
  const sets: OptionSet[] = [];
  const note = (error: unknown): void => noteProblem(error, problems);
  for (const source of paths.map(toSource)) {
    const text = await readSource(source, allowance, undefined).catch(note);
    if (text === undefined) continue;
    const documents = splitText(text, source.name, allowance);
    if (documents.length === 0) {
      problems.push({ file: source.name, message: "It holds no options of a VM" });
    }
    for (const document of documents) {
      try {
        sets.push(toOptionSet(document, allowance));
      } catch (error) {
        note(error);
      }
    }
  }
  return sets;
}

function toOptionSet(document: DocumentText, allowance: Allowance): OptionSet {
  const { file, line, text } = document;
  const options = parseDocument(document, allowance);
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
