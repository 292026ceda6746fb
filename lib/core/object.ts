/** A value whose shape only the cluster's schema knows, so that scripts can read it with no cast. */
// deno-lint-ignore no-explicit-any
export type Untyped = any;

/** A JSON object. */
export type Fields = Record<string, Untyped>;

/** An object as someone wrote it. Anything may be missing until `apply` has checked it. */
export interface Manifest {
  /** Group and version, such as `apps/v1`. */
  apiVersion?: string;
  /** The kind, such as `Deployment`. */
  kind?: string;
  /** Name, namespace, labels and the like. */
  metadata?: {
    [Field in keyof ObjectMeta]?: Field extends "name" | "namespace" | "labels" | "annotations"
      ? ObjectMeta[Field]
      : Untyped;
  };
  /** Keeps a list from passing for one manifest, with its items unchecked. */
  [Symbol.iterator]?: never;
  /** `spec`, `data` and whatever else the kind has. */
  [field: string]: Untyped;
}

/** An object as the API server returns it. */
export interface KubeObject {
  /** Group and version, such as `apps/v1`. */
  apiVersion: string;
  /** The kind, such as `Deployment`. */
  kind: string;
  /** Identity and bookkeeping. */
  metadata: ObjectMeta;
  /** `spec`, `status`, `data` and whatever else the kind has. */
  [field: string]: Untyped;
}

/** The metadata of an object that the server holds. */
export interface ObjectMeta {
  /** Unique among objects of the kind in the namespace. */
  name: string;
  /** Absent for cluster-scoped kinds. */
  namespace?: string;
  /** Tells an object from a later one of the same name. */
  uid?: string;
  /** Opaque; changes with every write. */
  resourceVersion?: string;
  /** Counts changes to the desired state. */
  generation?: number;
  /** RFC 3339. */
  creationTimestamp?: string;
  /** Set once deletion has been asked for. */
  deletionTimestamp?: string;
  /** What selectors match. */
  labels?: Record<string, string>;
  /** Free-form notes. */
  annotations?: Record<string, string>;
  /** What must finish before the object can go. */
  finalizers?: string[];
  /** The objects that this one is deleted with. */
  ownerReferences?: {
    apiVersion: string;
    kind: string;
    name: string;
    uid: string;
    controller?: boolean;
    blockOwnerDeletion?: boolean;
  }[];
  /** The prefix from which the server made the name. */
  generateName?: string;
  /** How long it has to stop, once deletion has been asked for. */
  deletionGracePeriodSeconds?: number;
  /** Who set which field. */
  managedFields?: Untyped;
  /** No longer set by the server. */
  selfLink?: string;
}

/** Where kubectl and Keelson both record the manifest that was applied last. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
