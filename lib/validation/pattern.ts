const POSIX_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: "\\t ",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-/:-@\\[-`{-~",
  space: "\\t-\\r ",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

const ESCAPES: Record<string, string> = { A: "(?<![^])", z: "(?![^])" };

/** A pattern in Go's syntax as a `RegExp`, or `undefined` if it has no like in JavaScript. */
export function compilePattern(pattern: string): RegExp | undefined {
  const [, flags = "", body = ""] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) ?? [];
  let needsUnicode = false;
  const source = body.replace(
    /\\[pP]([A-Z])|\\(.)|\[:(\w+):\]|\(\?P</gs,
    (token, category, escaped, posix) => {
      needsUnicode ||= /^\\(?:[pPQ])/.test(token);
      if (category) return `${token.slice(0, 2)}{${category}}`;
      if (posix) return Object.hasOwn(POSIX_CLASSES, posix) ? POSIX_CLASSES[posix]! : token;
      return escaped ? ESCAPES[escaped] ?? token : "(?<";
    },
  );
  // Unicode mode counts characters as Go does, but refuses needless escapes such as `\_`.
  for (const mode of needsUnicode ? ["u"] : ["u", ""]) {
    try {
      return new RegExp(source, flags + mode);
    } catch {
      continue;
    }
  }
  return undefined;
}
