import { decodeBase64Text } from "../core/names.ts";

export type Scalar = string | number | bigint | boolean | null;

function spellings(value: Scalar, ...words: string[]): [string, Scalar][] {
  return words
    .flatMap((word) => [word, word.replace(/[a-z]/, (c) => c.toUpperCase()), word.toUpperCase()])
    .map((word) => [word, value]);
}

const WORDS = new Map([
  ...spellings(true, "true", "yes", "y", "on"),
  ...spellings(false, "false", "no", "n", "off"),
  ...spellings(null, "null", "~", ""),
  ...spellings(Infinity, ".inf", "+.inf"),
  ...spellings(-Infinity, "-.inf"),
  ...[".nan", ".NaN", ".NAN"].map((word): [string, Scalar] => [word, NaN]),
]);
const LONGEST_WORD = 5;

const SMALL_INTEGER = /^(?:0|[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d{0,19})$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const STRAY_UNDERSCORE = /\D_|_(?!\d)/;

/** What kubectl makes of text without quotes: YAML 1.1 with Go's numbers, and no dates. */
export function resolvePlain(text: string): Scalar {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  // Digits, signs and the point all sort before the colon, and letters after it.
  if (text.charCodeAt(0) >= 0x3a) return text;
  if (SMALL_INTEGER.test(text)) return Number(text);
  if (text.startsWith(".") && STRAY_UNDERSCORE.test(text)) return text;
  // kubectl also takes a sign that follows 0b.
  const digits = text.replaceAll("_", "").replace(/^0b([-+])/, "$10b");
  return toInteger(digits) ?? toFloat(digits) ?? text;
}

function toInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -size : size;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  if (BigInt.asIntN(64, value) === value) return value;
  return sign === "" && size < 2n ** 64n ? Number(value) : undefined;
}

function toFloat(text: string): number | undefined {
  const value = FLOAT.test(text) ? Number(text) : NaN;
  // Adding zero turns -0 into 0.
  return Number.isFinite(value) ? value + 0 : undefined;
}

const STANDARD_TAG = "tag:yaml.org,2002:";
export const MERGE_TAG = `${STANDARD_TAG}merge`;

/** The value of text under an explicit tag, or `undefined` if it cannot be of that type. */
export function resolveTagged(text: string, tag: string): Scalar | undefined {
  const value = resolvePlain(text);
  const isNumber = typeof value === "number" || typeof value === "bigint";
  switch (tag.replace(STANDARD_TAG, "")) {
    case "null":
      return value === null ? value : undefined;
    case "bool":
      return typeof value === "boolean" ? value : undefined;
    case "int":
      return toInteger(text.replaceAll("_", ""));
    case "float":
      return isNumber ? Number(value) : undefined;
    case "binary":
      return decodeBase64Text(text);
    default:
      return text;
  }
}
