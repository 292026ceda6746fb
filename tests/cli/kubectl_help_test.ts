import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { readCommandLine } from "../../cli/command_line.ts";
import { COMMANDS } from "../../cli/commands.ts";
import { findBinaries } from "../../lib/sandbox/binaries.ts";
import { run } from "../support/process.ts";

const read = (line) => readCommandLine(line.split(" "), COMMANDS);

Deno.test("every command and flag in kubectl's own help is accepted or has advice", async () => {
  // The sandbox's own, since one on PATH may be newer than any that Keelson has met.
  const { "kube-apiserver": server } = await findBinaries(["kube-apiserver"], {});
  const kubectl = join(dirname(server), "kubectl");
  // With no PATH, kubectl lists none of this machine's plugins.
  const help = async (words) =>
    (await run(kubectl, words, { check: true, env: { PATH: "" } })).stdout;
  const unanswered = [];
  const tried = new Set();
  const attempt = (line) => {
    tried.add(line);
    return read(line).catch(({ message }) => {
      if (/^Unknown.*(--help lists|did you mean(?! "--recreate"))/.test(message)) {
        unanswered.push(line);
      }
    });
  };
  const tryFlags = async (name, text) => {
    for (const [, spellings] of text.matchAll(/^ +(-[\w, -]+)=/gm)) {
      for (const flag of spellings.split(", ")) await attempt(`${name} ${flag}`);
    }
  };
  const visit = async (words) => {
    const name = words.join(" ");
    const isOurs = Boolean((await attempt(name))?.command);
    // The flags and subcommands of a command that is refused whole get the same answer.
    if (!isOurs && !["", "auth", "rollout", "set"].includes(name)) return;
    const text = await help([...words, "--help"]);
    if (isOurs) await tryFlags(name, text);
    for (const [, word] of text.matchAll(/^ {2}([a-z][a-z-]+) {2,}[A-Z]/gm)) {
      await visit([...words, word]);
    }
  };
  await visit([]);
  await tryFlags("get", await help(["options"]));
  assert.deepEqual(unanswered, []);
  for (const line of ["top", "set env", "rollout undo -k", "get --token"]) {
    assert(tried.has(line), line);
  }
});
