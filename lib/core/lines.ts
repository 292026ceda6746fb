/**
 * The lines of text that arrives in pieces. Only `\n` ends one, and each keeps it, so that a last
 * line that was cut short can be told from a whole one.
 */
export async function* splitLines(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const piece of pieces) {
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) yield `${line}\n`;
  }
  if (unfinished) yield unfinished;
}
