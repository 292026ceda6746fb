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
