import type { KubeObject } from "./object.ts";

/**
 * A target that knows the type of its objects: a kind from `@keelson/keelson/kinds`, what its
 * `named` and `where` return, a manifest that it made, or an object that was read through it.
 */
export interface TypedTarget<Read = unknown, Written = unknown> {
  /** For the compiler alone: no value has this field. */
  readonly "~types": { read: Read; written: Written };
}

/** The objects of a target, or of a list of targets, as the server sends them. */
export type ObjectOf<Given, Loose = KubeObject> = Given extends
  TypedTarget<infer Read extends KubeObject> ? 0 extends 1 & Given ? Loose : Read
  : Given extends readonly (infer One)[] ? ObjectOf<One, Loose>
  : Loose;

/** The same objects, to be changed and sent back: a quantity may be set to a number. */
export type DraftOf<Given> = Given extends TypedTarget<unknown, infer Written extends KubeObject>
  ? 0 extends 1 & Given ? KubeObject : Written
  : Given extends readonly (infer One)[] ? DraftOf<One>
  : KubeObject;

/** A merge patch of `T`: any field may be left out or be `null`, and `$patch` and the like pass. */
export type PatchOf<T> = unknown extends T ? T
  : T extends string | number | boolean | null | undefined ? T
  : T extends readonly (infer Item)[] ? readonly PatchOf<Item>[]
  : string extends keyof T ? { [key: string]: PatchOf<T[keyof T]> | null }
  : { [Key in keyof T]?: PatchOf<T[Key]> | null } & { [directive: `$${string}`]: unknown };

/**
 * A model type as the server sends it. client-node's models, such as `V1Deployment`, spell `from`
 * and `default` with an underscore and hold times as `Date`; JSON does neither.
 */
export type Served<T> = AsJson<T> & {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
};

/** The JSON form of any part of a model type. */
export type AsJson<T> = 0 extends 1 & T ? T
  : T extends Date ? string
  : T extends readonly (infer Item)[] ? AsJson<Item>[]
  : T extends object ? { [Key in keyof T as JsonKey<Key>]: AsJson<T[Key]> }
  : T;

/** The JSON spelling of a model's field name. */
export type JsonKey<Key> = Key extends `_${infer Reserved}` ? Reserved
  : Key extends `x_kubernetes_${infer A}_${infer B}_${infer C}` ? `x-kubernetes-${A}-${B}-${C}`
  : Key extends `x_kubernetes_${infer A}_${infer B}` ? `x-kubernetes-${A}-${B}`
  : Key extends `x_kubernetes_${infer A}` ? `x-kubernetes-${A}`
  : Key;
