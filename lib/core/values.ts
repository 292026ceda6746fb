// Reads the values that Kubernetes keeps in encodings of its own.
import { InputError, KeelsonError } from "./errors.ts";
import { getOwn } from "./json.ts";
import { decodeBase64Text } from "./names.ts";
import type { Manifest } from "./object.ts";
import { quote } from "./problems.ts";
import { toBillionths } from "./quantity.ts";
import { formatRef, refOf } from "./ref.ts";

/**
 * Reads a quantity as a number of cores, bytes or whatever else it counts.
 *
 * @example CPU and memory
 * ```ts
 * import { parseQuantity } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * assert.deepEqual(["250m", "1.5Ki"].map(parseQuantity), [0.25, 1536]);
 * ```
 *
 * @param quantity Such as `500m`, `1Gi` or `1e3`.
 * @returns The nearest number.
 * @throws {InputError} For anything that is no quantity, `undefined` too.
 */
export function parseQuantity(quantity: string | number): number {
  const billionths = toBillionths(quantity);
  if (billionths !== undefined) return Number(`${billionths}e-9`);
  throw new InputError(`Cannot read ${quote(quantity)}: expected a quantity such as 500m or 1Gi`);
}

/**
 * Reads one of a Secret's values as text.
 *
 * @example A password
 * ```ts
 * import { buildSecret, secretText } from "@keelson/keelson";
 * import assert from "node:assert/strict";
 *
 * const login = await buildSecret({ name: "login", literals: { password: "größe" } });
 * assert.equal(secretText(login, "password"), "größe");
 * ```
 *
 * @param secret A Secret, as from `get` or `waitFor`.
 * @param key The key in its `data`.
 * @returns The value, decoded from base64 and UTF-8.
 * @throws {KeelsonError} If there is no such Secret or key, or the value is masked or is not text.
 */
export function secretText(secret: Manifest | undefined, key: string): string {
  if (!secret) throw new KeelsonError(`Cannot read the key ${quote(key)}: there is no such Secret`);
  const subject = `Cannot read the key ${quote(key)} of ${formatRef(refOf(secret))}`;
  const value = getOwn(secret.data ?? {}, key);
  if (typeof value !== "string") {
    throw new KeelsonError(
      `${subject}: it has ${Object.keys(secret.data ?? {}).join(", ") || "no keys"}`,
    );
  }
  const text = decodeBase64Text(value);
  if (text !== undefined) return text;
  throw new KeelsonError(`${subject}: it is masked, as in a report, or is not UTF-8 in base64`);
}
