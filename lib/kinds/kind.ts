import { check } from "../core/check.ts";
import { InputError } from "../core/errors.ts";
import { describeType, isFields } from "../core/json.ts";
import type { KubeObject } from "../core/object.ts";
import { AFTER_THE_TARGET, checkOptions, hintFor, type OptionRules } from "../core/options.ts";
import { anyOf, MAP, TEXT, WORD } from "../core/rules.ts";
import type { LabelSelector } from "../core/selector.ts";
import type { TypedTarget } from "../core/typed_target.ts";
import type { Input, Stored, WithTextQuantities } from "./forms.ts";

/**
 * A kind of object. Calling it checks a manifest. As a target it means every object of the kind.
 *
 * @typeParam T The kind's manifest.
 * @typeParam Sent The paths of the optional fields that the server always sends.
 */
export interface Kind<T extends KubeObject, Sent extends string = never>
  extends KindTarget<T, Sent> {
  /** A manifest with these fields, and with `apiVersion` and `kind` filled in. */
  (fields: Input<T>): T & Typed<Stored<T, Sent>>;
  /** The target of one object. */
  named(name: string, options?: { namespace?: string }): NamedTarget<T, Sent>;
  /** The target of the objects that match. */
  where(filter: Filter): KindTarget<T, Sent> & Filter;
}

/** Which objects of a kind are meant. */
export interface Filter {
  /** The objects whose labels match. */
  labelSelector?: LabelSelector;
  /** The objects whose fields match, such as `status.phase=Failed`. */
  fieldSelector?: string;
  /**
   * Where the objects are.
   * @default the call's namespace, then the connection's
   */
  namespace?: string;
}

/** @internal */
export type Typed<T> = TypedTarget<
  WithTextQuantities<T> & TypedTarget<WithTextQuantities<T>, T>,
  T
>;

/** @internal */
export interface KindTarget<T extends KubeObject, Sent extends string>
  extends Typed<Stored<T, Sent>> {
  readonly apiVersion: T["apiVersion"];
  readonly kind: T["kind"];
  readonly name?: undefined;
}

/** @internal */
export interface NamedTarget<T extends KubeObject, Sent extends string>
  extends Omit<KindTarget<T, Sent>, "name"> {
  readonly name: string;
  readonly namespace?: string;
}

const FILTER: OptionRules<Filter> = {
  labelSelector: anyOf(TEXT, MAP),
  fieldSelector: TEXT,
  namespace: TEXT,
};
const NOT_IN_FILTER = { ...AFTER_THE_TARGET, name: "use named(…) for one object" };
const NOT_WITH_NAME = {
  ...AFTER_THE_TARGET,
  ...hintFor("labelSelector fieldSelector", "use where(…) in place of a name"),
};

/**
 * Makes the value of a kind. `keelson schema types` writes these calls for you.
 *
 * @example A custom kind, by hand
 * ```ts
 * import assert from "node:assert/strict";
 * import { defineKind, type Metadata } from "@keelson/keelson/kinds";
 *
 * interface Widget {
 *   apiVersion: "example.com/v1";
 *   kind: "Widget";
 *   metadata: Metadata;
 *   spec: { size: number };
 * }
 * const Widget = defineKind<Widget>("example.com/v1", "Widget");
 * assert.equal(Widget({ metadata: { name: "a" }, spec: { size: 1 } }).kind, "Widget");
 * ```
 *
 * @param apiVersion Group and version, such as `apps/v1`.
 * @param kind The kind, such as `Deployment`.
 * @returns A function that makes manifests, and is a target too.
 */
export function defineKind<T extends KubeObject, Sent extends string = never>(
  apiVersion: T["apiVersion"],
  kind: T["kind"],
): Kind<T, Sent> {
  const type = { apiVersion, kind };
  const manifest = (fields: unknown): object => {
    if (!isFields(fields)) {
      throw new InputError(
        `Cannot make a ${kind}: expected a map, received ${describeType(fields)}`,
      );
    }
    for (const [key, value] of Object.entries(type)) {
      if ((fields[key] ?? value) === value) continue;
      throw new InputError(
        `Cannot make a ${kind} with the ${key} "${fields[key]}": expected ${value}`,
      );
    }
    return Object.assign({ ...type, ...fields }, type);
  };
  // Scripts run unchecked, and a missing name or a misspelt selector must not come to mean "all".
  const named = (name: unknown, options: object = {}): object => {
    check("name", name ?? null, WORD);
    checkOptions(options, { namespace: FILTER.namespace }, { hints: NOT_WITH_NAME });
    return { ...type, name, ...options };
  };
  const where = (filter: Filter): object => {
    checkOptions(filter, FILTER, { hints: NOT_IN_FILTER });
    return { ...type, ...filter };
  };
  Object.defineProperty(manifest, "name", { value: undefined });
  return Object.assign(manifest, type, { named, where }) as unknown as Kind<T, Sent>;
}

/** {@link defineKind} for the kinds of one group and version. */
export function kindsOf<ApiVersion extends string>(
  apiVersion: ApiVersion,
): <T extends KubeObject & { apiVersion: ApiVersion }, Sent extends string>(
  kind: T["kind"],
) => Kind<T, Sent> {
  return (kind) => defineKind(apiVersion, kind);
}
