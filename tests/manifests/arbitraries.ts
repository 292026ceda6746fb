import * as fc from "fast-check";
import { SCALARS } from "./yaml_cases.ts";

const piece = fc.constantFrom(
  ..."ab01 \n\n\t\r:#-?[]{},&*!|>'\"%@`\\/.\0\x7f\x85\xa0\u2028\uFEFFé🚀",
  "---",
  "... ",
  "__proto__",
  ".inf",
);
const text = fc.oneof(
  fc.string({ unit: piece, maxLength: 8 }),
  fc.constantFrom(...SCALARS.map(([written]) => written)),
);

/** JSON values whose text is hard for YAML. */
export const jsonValue: fc.Arbitrary<unknown> = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    text,
    fc.constantFrom(null, true, false, 1.5, 1e-7, 1e21, 2n ** 63n - 1n),
    fc.integer(),
    fc.array(tie("value"), { maxLength: 3 }).map((items) => [...items]),
    fc.array(fc.tuple(text, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
  ),
})).value;
