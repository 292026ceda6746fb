import { type ScalarRule, text } from "./rules.ts";

const ORDINARY = "get list watch create update patch delete deletecollection".split(" ");
const SPECIAL = "* approve attest bind escalate impersonate proxy sign use".split(" ");

/** A verb of RBAC. The server takes any word, so a slip would only ever mean "no". */
export const VERB: ScalarRule = text(
  `a verb of RBAC: ${ORDINARY.join(", ")}, * or a special one such as bind`,
  // Extensions name theirs like `unsafe-delete-ignore-read-errors`.
  (verb) => ORDINARY.includes(verb) || SPECIAL.includes(verb) || /^\w+[-:]\S+$/.test(verb),
);
