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
