import { formatProblem, InputError } from "../../../lib/core/errors.ts";
import { getOwn, isFields } from "../../../lib/core/json.ts";
import type { Fields, Untyped } from "../../../lib/core/object.ts";
import { type ParsedDocument, parseDocuments } from "../../../lib/manifests/documents.ts";
import { readDocuments } from "../../../lib/manifests/read_text.ts";
import { toSource } from "../../../lib/manifests/source.ts";

/** The key under which OpenShift and kube-scheduler look for a Policy in a ConfigMap. */
const POLICY_KEY = "policy.cfg";

/** Gives `use` the host variables in a file. Its errors then name that file. */
export async function withFacts<T>(source: string, use: (variables: Fields) => T): Promise<T> {
  const documents = await readDocuments(source);
  const file = toSource(source).name;
  const { value, line } = placed({ file }, () => only(documents, "document of host variables"));
  return placed({ file, line }, () => use(value as Fields));
}

/** Gives `use` the Policy in a file: bare or in a ConfigMap, alone or among other objects. */
export async function withPolicy<T>(source: string, use: (policy: Fields) => T): Promise<T> {
  const objects = (await readDocuments(source)).flatMap(listItems);
  const file = toSource(source).name;
  const candidates = objects.length === 1 ? objects : objects.filter(holdsPolicy);
  const { value, line } = placed({ file }, () => only(candidates, "Policy"));
  return placed({ file, line }, () => use(unwrap(value)));
}

function listItems(document: ParsedDocument): ParsedDocument[] {
  const { kind, items } = document.value as Fields;
  if (kind !== "List" || !Array.isArray(items)) return [document];
  return items.map((value) => ({ value, line: document.line }));
}

function holdsPolicy({ value }: ParsedDocument): boolean {
  if (!isFields(value)) return false;
  return value.kind === "Policy" || (value.kind === "ConfigMap" && getOwn(value.data, POLICY_KEY));
}

function unwrap(object: Untyped): Fields {
  if (object?.kind !== "ConfigMap") return object;
  const keys = isFields(object.data) ? Object.keys(object.data) : [];
  const key = keys.length === 1 ? keys[0]! : POLICY_KEY;
  const text = getOwn(object.data, key);
  if (typeof text !== "string") {
    throw new InputError(`The ConfigMap has no text under the key ${POLICY_KEY}`);
  }
  return only(parseDocuments(text, key), `Policy under the key ${key}`).value as Fields;
}

function only(documents: readonly ParsedDocument[], what: string): ParsedDocument {
  if (documents.length === 1) return documents[0]!;
  throw new InputError(`Expected one ${what}, found ${documents.length || "none"}`);
}

/** Puts the problems of `work` at `place`. One inside a ConfigMap keeps its own key and line too. */
function placed<T>(place: { file: string; line?: number }, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      error.problems.map((problem) => ({ ...place, message: formatProblem(problem) })),
    );
  }
}
