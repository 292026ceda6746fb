import { KeelsonError } from "../../core/errors.ts";
import type { KubeObject, Manifest } from "../../core/object.ts";

const PART_OF = "applyset.kubernetes.io/part-of";

/** The id of the ApplySet that an object's label names. */
export function setOf(object: Manifest | undefined): string | undefined {
  return object?.metadata?.labels?.[PART_OF];
}

export function asMember(manifest: Manifest, id: string): Manifest {
  const labels = { ...manifest.metadata?.labels, [PART_OF]: id };
  return { ...manifest, metadata: { ...manifest.metadata, labels } };
}

/**
 * The manifest to write over `live`. A member stays in its set through an apply that names none,
 * such as a fix to one file, and no other set may take it.
 */
export function respectingSet(manifest: Manifest, live: KubeObject | undefined): Manifest {
  const [wanted, current] = [setOf(manifest), setOf(live)];
  if (current === undefined || current === wanted) return manifest;
  if (wanted === undefined) return asMember(manifest, current);
  throw new OtherSetError(current);
}

export class OtherSetError extends KeelsonError {
  readonly #id: string;

  /** `described` says which set has that id, if its record was found. */
  constructor(id: string, described = `${id}, whose record is gone or cannot be listed`) {
    super(
      `It belongs to another set, ${described}: to move it, first remove its label ${PART_OF}. ` +
        `To use it in both, annotate it in each with keelson.dev/shared: "true"`,
    );
    this.#id = id;
  }

  get id(): string {
    return this.#id;
  }
}
