const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;
const BINARY_PREFIXES = "KMGTPE";
const DECIMAL_PREFIXES = "num kMGTPE";
const NANO_DIGITS = 9;
// Far beyond any real amount. Without a bound, "1e999999999" would take all memory.
const MOST_DIGITS = 100;

/**
 * The exact value of a quantity such as `500m`, `1Gi` or `0.5`, in billionths, or `undefined` for
 * anything else. What is finer than a billionth is rounded away from zero, as the server does.
 */
export function toBillionths(quantity: unknown): bigint | undefined {
  if (!["string", "number", "bigint"].includes(typeof quantity)) return undefined;
  const [, sign, whole = "", fraction = "", binary, exponent, decimal] =
    QUANTITY.exec(String(quantity)) ?? [];
  const digits = whole + fraction;
  const power = decimal ? 3 * DECIMAL_PREFIXES.indexOf(decimal) - 9 : Number(exponent ?? 0);
  if (digits === "" || Math.max(digits.length, Math.abs(power)) > MOST_DIGITS) return undefined;

  const bits = binary ? 10 * (BINARY_PREFIXES.indexOf(binary) + 1) : 0;
  const shift = NANO_DIGITS + power - fraction.length;
  const scaled = (BigInt(digits) << BigInt(bits)) * 10n ** BigInt(Math.max(shift, 0));
  const divisor = 10n ** BigInt(Math.max(-shift, 0));
  const magnitude = (scaled + divisor - 1n) / divisor;
  return sign === "-" ? -magnitude : magnitude;
}

/** -1, 0 or 1 as `a` is less than, equal to or more than `b`; `undefined` if either is no quantity. */
export function compareQuantities(a: unknown, b: unknown): -1 | 0 | 1 | undefined {
  const left = toBillionths(a);
  const right = toBillionths(b);
  if (left === undefined || right === undefined) return undefined;
  return left === right ? 0 : left < right ? -1 : 1;
}
