// Text from a file or a cluster must not move the cursor, nor pass for a line of ours.

/** `\u001b`, which is valid in a JSON string and in a double-quoted YAML one. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** For a document or a log, whose line feeds and tabs are its own. */
export function escapeControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, unicodeEscape);
}

// Unicode's own line breaks, and the marks that reverse the text which follows them.
const LAYOUT = /[\u2028-\u202e\u2066-\u2069]/g;

/** The text as one line, with a line feed shown as `\n`. */
export function escapeLine(text: string): string {
  return escapeControls(text).replace(LAYOUT, unicodeEscape).replaceAll("\n", "\\n");
}

/** The further lines of our messages are indented, so any other line feed came with a value. */
export function escapeMessage(text: string): string {
  return text.split("\n  ").map(escapeLine).join("\n  ");
}
