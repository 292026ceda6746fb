import assert from "node:assert/strict";
import { COMMANDS } from "../../cli/commands.ts";
import { complete } from "../../cli/complete.ts";
import { keelsonOnPath, run } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { PAGE, reference } from "../../.ci/reference.ts";

const CASES = {
  "keelson d": ["diff", "delete", "drain"],
  "keelson vm st": ["start", "stop"],
  "keelson -n shop ap": ["apply"],
  "keelson apply -f x --wa": ["--wait", "--wait-for-lock"],
  "keelson apply -o ": ["json", "yaml", "name"],
};

Deno.test("completion offers commands, flags and choices, and leaves file names to the shell", async () => {
  for (const [line, expected] of Object.entries(CASES)) {
    assert.deepEqual(await complete(COMMANDS, line), expected);
  }
  assert.deepEqual(await complete(COMMANDS, "keelson apply --dry-run=s"), ["--dry-run=server"]);
  assert.deepEqual(await complete(COMMANDS, "keelson apply -f "), []);
});

// Each prints what its shell would offer for $LINE. zsh completes only at a terminal, so its
// completion system is played by two functions.
const DRIVERS = {
  bash:
    `eval "$(keelson completion bash)"; COMP_LINE=$LINE COMP_POINT=\${#LINE}; _keelson; printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh:
    `compdef() {}; compadd() { shift; print -l -- $@ }; eval "$(keelson completion zsh)"; words=("\${(@s: :)LINE}"); CURRENT=$#words; _keelson`,
  fish: `keelson completion fish | source; complete -C "$LINE"`,
};

for (const [shell, driver] of Object.entries(DRIVERS)) {
  const installed = await run(shell, ["-c", "true"]).then(() => true, () => false);
  Deno.test(
    `the ${shell} script completes in a real ${shell}`,
    { ignore: !installed },
    async () => {
      using folder = tempFolder();
      const PATH = keelsonOnPath(folder);
      for (const [LINE, expected] of Object.entries(CASES)) {
        const { stdout } = await run(shell, ["-c", driver], { env: { PATH, LINE }, check: true });
        assert.deepEqual(stdout.trim().split("\n").sort(), expected.toSorted(), LINE);
      }
    },
  );
}

Deno.test("the command reference is up to date: run `deno task docs`", async () => {
  assert.equal(await Deno.readTextFile(PAGE), await reference());
});
