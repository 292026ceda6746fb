import { InputError } from "../core/errors.ts";
import { originAt } from "../core/origin.ts";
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
  [
    /^end of the stream or a doc/,
    "unexpected text; check the indentation and the colons up to here",
  ],
  [/^unknown escape/, "unknown escape sequence; double the backslash, or use single quotes"],
];

// What a line near the fault may show, which says more than the parser can.
const TELLTALES: [RegExp, string][] = [
  [
    /(?:^|[:-] )[ \t]*\{\{/,
    "found {{ as in a template that has not been rendered; for a Helm chart use loadChart (--chart), or else quote the value",
  ],
  [/^```/, "found a Markdown code fence; remove the line"],
  [/^ *\u00a0|[:-]\u00a0/, "found a no-break space (U+00A0); replace it with a plain space"],
  [/^\s*\/[/*]|[,{[]\s*\/[/*]/, "found a comment in the style of // or /*; remove it"],
  [/^(?:<{7}|={7}|>{7})/, "found the marker of a merge conflict; resolve it"],
  [/^<(?:!doctype )?html/i, "found a web page; use the address of the raw file"],
];

/** Explains a fault `offset` lines into a document, with none of its text. */
export function yamlError(document: DocumentText, offset: number, reason: string): InputError {
  const lines = document.text.split("\n", offset + 2);
  // A fault at the very end is reported on the line after the last.
  const last = Math.min(offset, lines.length - (lines.at(-1) === "" ? 2 : 1));
  const format = /^\{\s*["/]/.test(document.text) ? "JSON" : "YAML";
  const report = (at: number, cause: string): InputError =>
    new InputError([{
      ...originAt(document.file, document.line + at),
      message: `Cannot read the ${format}: ${cause}`,
    }]);
  // The parser may stumble only on the next line, or take all from the first for one long scalar.
  for (const at of [last, last - 1, 0]) {
    const cause = lookUp(TELLTALES, lines[at]?.slice(0, LONGEST_LINE) ?? "");
    if (cause) return report(at, cause);
  }
  return report(last, lookUp(REWORDED, reason) ?? reason);
}

const LONGEST_LINE = 1000;

function lookUp(table: [RegExp, string][], text: string): string | undefined {
  return table.find(([pattern]) => pattern.test(text))?.[1];
}
