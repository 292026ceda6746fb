// One manifest type gives the forms in which an object is written and read. Every mapping keeps
// its keys as they are, which is what lets an editor show a field's own doc comment.

/** An amount such as `"500m"`, `"1Gi"` or `2`. The server sends every one back as text. */
export type Quantity = string | (number & { "~quantity"?: never });

/**
 * What a kind takes: `apiVersion` and `kind` may be left out, and `generateName` may stand for the
 * name.
 * @internal
 */
export type Input<T> =
  & { readonly [Key in keyof T as Key extends Filled | "metadata" ? never : Key]: Lenient<T[Key]> }
  & { readonly [Key in keyof T as Key extends Filled ? Key : never]?: T[Key] }
  & (T extends { metadata: infer Meta } ? { readonly metadata: Named<Lenient<Meta>> } : unknown);

type Filled = "apiVersion" | "kind";

type Named<Meta> = Partial<Meta> & ({ name: string } | { generateName: string });

/** Takes values that were declared `as const`, and `null` for whatever may be left out. */
type Lenient<T> = unknown extends T ? T
  : T extends undefined ? null | undefined
  : T extends string | number | boolean | null ? T
  : T extends readonly (infer Item)[] ? readonly Lenient<Item>[]
  : { readonly [Key in keyof T]: Lenient<T[Key]> };

/**
 * An object that the server holds.
 * @internal
 */
export type Stored<T, Sent extends string> = Present<
  T,
  Sent | `metadata.${"uid" | "resourceVersion" | "creationTimestamp"}`
>;

/** Makes the last field of each path required. A path leads through lists. */
type Present<T, Paths> = [Paths] extends [never] ? T
  : T extends readonly (infer Item)[] ? Present<Item, Paths>[]
  : T extends object ?
      & { [Key in keyof T as Key extends Paths ? never : Key]: Present<T[Key], Below<Key, Paths>> }
      & {
        [Key in keyof T as Key extends Paths ? Key : never]-?: Present<T[Key], Below<Key, Paths>>;
      }
  : T;

type Below<Key, Paths> = string extends Key ? never
  : Paths extends `${Key & string}.${infer Rest}` ? Rest
  : never;

/** @internal */
export type WithTextQuantities<T> = unknown extends T ? T
  : T extends number ? "~quantity" extends keyof T ? never : T
  : T extends readonly (infer Item)[] ? WithTextQuantities<Item>[]
  : T extends object ? { [Key in keyof T]: WithTextQuantities<T[Key]> }
  : T;
