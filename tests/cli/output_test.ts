// What the command does when stdout or stderr misbehaves. No cluster is needed to print.
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, run, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const LINES = 30_000;

/** `keelson noisy`, which prints far more than a pipe holds, inside a line of bash. */
async function noisy(line) {
  using folder = tempFolder();
  const script = folder.write(
    "noisy.ts",
    `import { COMMANDS } from "${join(ROOT, "cli/commands.ts")}";
    import { main } from "${join(ROOT, "cli/main.ts")}";
    import { stdout } from "${join(ROOT, "cli/output.ts")}";
    import { print, printAside } from "${join(ROOT, "cli/terminal.ts")}";
    const run = async () => {
      for (let i = 0; i < ${LINES}; i += 1000) {
        const lines = Array.from({ length: 1000 }, (_, j) => i + j);
        printAside(lines.map((n) => "progress " + n));
        print(lines.map((n) => "result " + n));
        await new Promise((resolve) => setTimeout(resolve));
      }
    };
    const ragged = async () => {
      for (let i = 0; i < 600; i++) {
        stdout.write(i % 100 ? String(i).padEnd(i) : "x".repeat(9000) + "\\n");
        await new Promise((resolve) => setTimeout(resolve));
      }
    };
    const flags = { timeout: { value: "DURATION" }, ragged: {} };
    const command = { usage: "", flags, run: (f) => f.ragged ? ragged() : run() };
    COMMANDS.noisy = async () => ({ default: command });
    Deno.exit(await main(["noisy", ...Deno.args]));`,
  );
  const setUp =
    `set -o pipefail; program=("$@"); noisy() { timeout -s KILL 60 "\${program[@]}" "$@"; }
    mkfifo unread; exec 3<>unread`;
  const args = ["-c", `${setUp}; ${line}`, "-", Deno.execPath(), ...scriptArgs(script)];
  return await run("bash", args, { cwd: folder.path });
}

const numbered = (word, from = 0, count = LINES) =>
  Array.from({ length: count }, (_, i) => `${word} ${from + i}\n`).join("");

Deno.test("progress that cannot be written never stops a run", async () => {
  await Promise.all(["2>/dev/full", "2>&3", "2> >(true)"].map(async (redirect) => {
    const { code, stdout } = await noisy(`noisy ${redirect}`);
    assert.deepEqual([code, stdout === numbered("result")], [0, true], redirect);
  }));
});

Deno.test("results that cannot be written are exit 3, with one line that says why", async () => {
  const causes = { ">/dev/full": "No space left", "--timeout 1s >&3": "it is not being read" };
  await Promise.all(
    Object.entries(causes).map(async ([redirect, cause]) => {
      const { code, stderr } = await noisy(`noisy ${redirect}`);
      assert.equal(code, 3, redirect);
      assert.match(
        stderr.replace(numbered("progress"), ""),
        new RegExp(`^Error: Cannot write the results to stdout: .*${cause}.*\n$`),
      );
    }),
  );
});

Deno.test("a reader that has read enough is no failure", async () => {
  const { code, stdout } = await noisy("noisy 2>/dev/null | head -1");
  assert.deepEqual([code, stdout], [0, "result 0\n"]);
});

Deno.test("a slow pipe that does not block gets all of both streams, in order", async () => {
  // dd sets the flag on the pipe, which the next program inherits.
  const { code, stdout } = await noisy(
    "{ dd oflag=nonblock status=none </dev/null; noisy 2>&1; } | { read -r; sleep 0.5; cat; }",
  );
  const blocks = Array.from(
    { length: LINES / 1000 },
    (_, i) => numbered("progress", i * 1000, 1000) + numbered("result", i * 1000, 1000),
  );
  assert.deepEqual([code, `progress 0\n${stdout}` === blocks.join("")], [0, true]);
});

Deno.test("such a pipe gets long and unfinished lines once each", async () => {
  const { code, stdout } = await noisy(
    `{ dd oflag=nonblock status=none </dev/null; noisy --ragged; } |
      { read -r; sleep 1; dd bs=7 status=none; }`,
  );
  const long = `${"x".repeat(9000)}\n`;
  const all = Array.from({ length: 600 }, (_, i) => i % 100 ? String(i).padEnd(i) : long);
  assert.deepEqual([code, long + stdout === all.join("")], [0, true]);
});
