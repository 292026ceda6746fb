import { KeelsonError } from "../core/errors.ts";
import { unicodeEscape } from "../core/escape.ts";
import { isFields, jsonEqual, parseJson, sortedJson, textLength } from "../core/json.ts";
import { LAST_APPLIED, type Manifest } from "../core/object.ts";
import { formatRef, refOf } from "../core/ref.ts";

/** The server's bound on the keys and values of an object's annotations, in bytes. */
const ANNOTATION_LIMIT = 256 * 1024;

/** The manifest that kubectl or Keelson applied last: `null` for none, `undefined` if corrupt. */
export function parseLastApplied(live: Manifest): Manifest | null | undefined {
  try {
    const recorded = parseJson(live.metadata?.annotations?.[LAST_APPLIED] || "null");
    if (recorded === null) return null;
    if (isFields(recorded) && typeof (recorded.apiVersion ?? "") === "string") return recorded;
  } catch {
    // The parser's message quotes the text, which for a Secret holds its values.
  }
}

/** The manifest that was applied last, for a caller that cannot go on without knowing it. */
export function readLastApplied(live: Manifest): Manifest | undefined {
  const recorded = parseLastApplied(live);
  if (recorded !== undefined) return recorded ?? undefined;
  throw new KeelsonError(
    `Cannot tell what was last applied to ${formatRef(refOf(live))}: its ${LAST_APPLIED} ` +
      "annotation is not a manifest in JSON; remove the annotation and apply again",
  );
}

/** The annotation's text: JSON with sorted keys and no spaces, in ASCII. */
export function encodeLastApplied(manifest: Manifest): string {
  return sortedJson(manifest).replace(/[\x7f-\uffff]/g, unicodeEscape);
}

/** Whether two clean manifests differ at most in what kubectl fills in as it records one. */
export function isSameManifest(a: Manifest, b: Manifest): boolean {
  return jsonEqual(a, b) || jsonEqual(comparable(a), comparable(b));
}

function comparable(manifest: Manifest): Manifest {
  const annotations = manifest.metadata?.annotations ?? {};
  return { ...manifest, metadata: { ...manifest.metadata, namespace: undefined, annotations } };
}

/** Whether a clean manifest is surely too long for the annotation, with no need to encode it. */
export function isTooLongToRecord(manifest: Manifest): boolean {
  return textLength(manifest) > ANNOTATION_LIMIT;
}

/** Whether the server would refuse these annotations as too long. A null one counts as absent. */
export function exceedsAnnotationLimit(annotations: Record<string, string | null>): boolean {
  let text = "";
  for (const [key, value] of Object.entries(annotations)) {
    if (value !== null) text += key + value;
  }
  return Buffer.byteLength(text) > ANNOTATION_LIMIT;
}
