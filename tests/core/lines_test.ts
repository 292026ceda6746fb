import assert from "node:assert/strict";
import { splitLines } from "../../lib/core/lines.ts";

Deno.test("splitLines ends a line only at \\n, wherever the pieces break", async () => {
  const lines = ["\n", "dos\r\n", "10%\r50%\n", "a\u2028b\u2029c\u0085d\ve\n", "\n", "cut"];
  const text = lines.join("");
  for (let i = 0; i <= text.length; i++) {
    for (let j = i; j <= text.length; j++) {
      const pieces = ReadableStream.from([text.slice(0, i), text.slice(i, j), text.slice(j)]);
      assert.deepEqual(await Array.fromAsync(splitLines(pieces)), lines);
    }
  }
  assert.deepEqual(await Array.fromAsync(splitLines(ReadableStream.from(["a\n", ""]))), ["a\n"]);
});
