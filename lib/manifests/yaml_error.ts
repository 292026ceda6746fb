import { InputError } from "../core/errors.ts";
import { originAt } from "./origin.ts";
import type { DocumentText } from "./split_documents.ts";

const QUOTE_IT = "quote a value that starts with";

// The parser's reasons that quote the source, which may be a Secret, or that leave a reader lost.
const REWORDED: [RegExp, string][] = [
  [/^unidentified alias/, `an alias has no anchor earlier in its document; ${QUOTE_IT} *`],
  [/^cannot resolve a node.*:binary>/, "a !!binary value is not UTF-8 text in base64"],
  [
    /^cannot resolve a node|^unacceptable node kind/,
    "a value is not of the type that its tag names",
  ],
  [/\btag\b/i, `a tag is malformed; ${QUOTE_IT} !`],
  [/directive/, "directives such as %YAML are not supported; remove the line"],
  [/^null byte/, "found a null byte; save the file as UTF-8, or as UTF-16 with a byte order mark"],
  [/^bad indentation of a mapping/, `bad indentation, or a value that needs quotes`],
  [/^unknown escape/, "unknown escape sequence; double the backslash, or use single quotes"],
];

const TEMPLATE_ACTION = /(?:^|[:-] )[ \t]*\{\{/;
const TEMPLATE =
  "found {{ as in a template that has not been rendered; pass the output of `helm template`, or quote the value";

/** Explains a fault `offset` lines into a document, with none of its text. */
export function yamlError(document: DocumentText, offset: number, reason: string): InputError {
  const lines = document.text.split("\n", offset + 2);
  // A fault at the very end is reported on the line after the last.
  const last = Math.min(offset, lines.length - (lines.at(-1) === "" ? 2 : 1));
  // The parser may stumble only on the line after a template's action.
  const action = [last, last - 1].find((at) => TEMPLATE_ACTION.test(lines[at] ?? ""));
  const cause = action === undefined
    ? REWORDED.find(([pattern]) => pattern.test(reason))?.[1] ?? reason
    : TEMPLATE;
  return new InputError([{
    ...originAt(document.file, document.line + (action ?? last)),
    message: `Cannot read the ${/^\{\s*"/.test(document.text) ? "JSON" : "YAML"}: ${cause}`,
  }]);
}
