import type * as clientNode from "@kubernetes/client-node";
import type { JsonKey } from "../core/typed_target.ts";
import type { Refinements } from "./refinements.ts";

/** The `metadata` of a manifest. */
export type Metadata = Model<Omit<Class<"V1ObjectMeta">, "name">, "metadata"> & {
  /** Unique among objects of the kind in the namespace. */
  name: string;
};

/** One container of a pod, for a script that declares it apart from its manifest. */
export type Container = Model<Class<"V1Container">, "containers">;

/** The `spec` of a pod, or of a workload's template. */
export type PodSpec = Model<Class<"V1PodSpec">, "template.spec">;

/**
 * The manifest of a built-in kind, from client-node's model.
 * @internal
 */
export type BuiltIn<ApiVersion, Name extends string, ClassName = `V1${Name}`> =
  & { apiVersion: ApiVersion; kind: Name; metadata: Metadata }
  & Model<Omit<Class<ClassName>, "apiVersion" | "kind" | "metadata">, Name>;

/**
 * One of client-node's models. Naming it by text keeps it out of this package's own interface.
 * @internal
 */
type Class<Name> = (typeof clientNode)[Name & keyof typeof clientNode] extends
  { prototype: infer T } ? T : never;

/**
 * A model as JSON spells it, refined. `Parent` names the field that holds it.
 * @internal
 */
type Model<T, Parent extends string> = Respelt<
  { [Key in keyof T]: Value<T[Key], Parent, Key & string> }
>;

type Value<T, Parent extends string, Key extends string> = unknown extends T ? T
  : T extends string | Date ? Text<Parent, Key>
  : T extends (infer Item)[] ? Value<Item, Parent, Key>[]
  : T extends object ? string extends keyof T ? { [key: string]: Value<T[keyof T], Parent, Key> }
    : Model<T, Key extends "spec" | "status" ? `${Parent}.${Key}` : Key>
  : T;

type Text<Parent extends string, Key extends string> = `${Parent}.${Key}` extends keyof Refinements
  ? Refinements[`${Parent}.${Key}`]
  : Key extends keyof Refinements ? Refinements[Key]
  : string;

// A field that is mapped to a new name loses its doc comment, so only these few models are.
type Respelt<T> = "x_kubernetes_list_type" extends keyof T
  ? { [Key in keyof T as Key extends "ref" | "schema" ? `$${Key}` : JsonKey<Key>]: T[Key] }
  : [keyof T & `_${string}`] extends [never] ? T
  : { [Key in keyof T as JsonKey<Key>]: T[Key] };

/** @internal */
export type Namespaced = "metadata.namespace";
/** @internal */
export type SpecAndStatus = "spec" | "status";
