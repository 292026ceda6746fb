// Follows docs/tutorial.md as a reader would: saves its files, types its commands, reads the output.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { bareEnv, ROOT, run } from "../support/process.ts";
import { NPM_ENV } from "../support/registry.ts";
import { tempFolder } from "../support/temp.ts";

const page = await Deno.readTextFile(join(ROOT, "docs/tutorial.md"));

/** A line that is only `…` stands for any lines, and `…` within a line for any text. */
function assertShown(output, shown, command) {
  const pattern = shown.split("\n").slice(0, -1).map((line) =>
    line === "…" ? "(.*\n)*" : `${line.split("…").map(RegExp.escape).join(".+")}\n`
  );
  const message = `$ ${command}\n${output}\nThe tutorial shows:\n${shown}`;
  assert.match(output.replace(/\n+$/, "\n"), new RegExp(`^${pattern.join("")}$`), message);
}

/** Runs a command until it has printed its `export` line, and leaves it running. */
async function secondTerminal(command, cwd, env, cleanup) {
  const child = new Deno.Command("sh", {
    args: ["-c", `exec ${command} 2>&1`],
    cwd,
    clearEnv: true,
    env: bareEnv(cwd, env),
    stdin: "null",
    stdout: "piped",
  }).spawn();
  cleanup.defer(async () => {
    child.kill("SIGINT");
    await child.output();
  });
  let output = "";
  for await (const bytes of child.stdout.values({ preventCancel: true })) {
    output += new TextDecoder().decode(bytes);
    if (/^export .*\n/m.test(output)) break;
  }
  return output;
}

Deno.test("the tutorial's steps print what it shows, from an empty folder beside a clone", async () => {
  await using cleanup = new AsyncDisposableStack();
  const folder = cleanup.use(tempFolder());
  symlinkSync(ROOT, folder.join("keelson"));
  // A new project has no lock file, so its first run asks the registry.
  const env = {
    ...NPM_ENV,
    DENO_INSTALL_ROOT: folder.join("home"),
    KUBECONFIG: folder.join("none"),
    PATH: [folder.join("home/bin"), dirname(Deno.execPath()), Deno.env.get("PATH")].join(":"),
  };
  let here = ".";
  let commands = 0;
  for (const [, language, text] of page.matchAll(/^```(\w*)\n([^]*?)^```$/gm)) {
    if (language !== "console") {
      folder.write(join(here, /^(?:\/\/|#) (\S+)\n/.exec(text)[1]), text);
      continue;
    }
    for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:[^$].*\n)*)/gm)) {
      const cwd = folder.join(here);
      commands++;
      if (command.startsWith("cd ")) here = join(here, command.slice(3));
      else if (command === "keelson sandbox") {
        const output = await secondTerminal(command, cwd, env, cleanup);
        assertShown(output, shown, command);
        env.KUBECONFIG = /^export KUBECONFIG='(.*)'$/m.exec(output)[1];
      } else {
        const { code, stdout } = await run("sh", ["-c", `exec 2>&1; ${command}`], { cwd, env });
        assertShown(stdout, shown, command);
        assert.equal(code, 0, `$ ${command}\n${stdout}`);
      }
    }
  }
  assert.equal(commands, page.match(/^\$ /gm).length);
});
