import assert from "node:assert/strict";
import { parseFlags } from "../../cli/args.ts";
import { COMMANDS } from "../../cli/commands.ts";
import { runKeelson } from "../support/process.ts";

const { flags } = (await COMMANDS.apply()).default;

Deno.test("every command has examples, and they use only its own flags", async () => {
  for (const [name, load] of Object.entries(COMMANDS)) {
    const command = (await load()).default;
    assert(command.examples.length > 0, name);
    for (const example of command.examples) {
      const own = example.split(/ [|>]+ /).find((part) => part.startsWith(`keelson ${name}`));
      assert(own, example);
      const words = own.match(/'[^']*'|"[^"]*"|\S+/g).slice(name.split(" ").length + 1);
      const { positionals } = parseFlags(words, command.flags);
      assert(command.positionals || positionals.length === 0, example);
    }
  }
});

Deno.test("help lists the commands, and shows one command's flags and examples", async () => {
  const overview = await runKeelson(["--help"], { check: true });
  for (const name of Object.keys(COMMANDS)) assert(overview.stdout.includes(`  ${name}  `), name);
  const { stdout } = await runKeelson(["help", "apply"], { check: true });
  assert.match(stdout, /keelson apply -f deploy\/ --wait[^]*-f, --filename PATH/);
});

Deno.test("flags are read in all of kubectl's spellings", () => {
  const { values } = parseFlags(
    "-f a -fb -f=c --filename=d -f - -ojson -R --wait=false --dry-run".split(" "),
    flags,
  );
  assert.deepEqual(values, {
    filename: ["a", "b", "c", "d", "-"],
    output: "json",
    recursive: true,
    wait: false,
    "dry-run": "server",
  });
});

Deno.test("a short switch takes true or false, alone or last in a group", () => {
  assert.deepEqual(parseFlags("-R=false -lapp=web a -- -q=false".split(" "), flags), {
    values: { recursive: false, selector: "app=web" },
    positionals: ["a", "-q=false"],
  });
  assert.deepEqual(parseFlags(["-Rq=false"], flags).values, { recursive: true, quiet: false });
  assert.deepEqual(parseFlags(["-q=true"], flags).values, { quiet: true });
  assert.throws(() => parseFlags(["-q=f", "a"], flags), /-q "f": expected true or false/);
});

Deno.test("a flag with no value does not swallow the next flag", () => {
  assert.throws(() => parseFlags(["-n", "--dry-run"], flags), /-n needs a value/);
  assert.throws(() => parseFlags(["-l", ""], flags), /-l needs a value/);
});

Deno.test("a count is a whole number and nothing more", () => {
  for (const text of ["3x", "1.5", "-1", "1e3", " 3"]) {
    assert.throws(() => parseFlags([`--concurrency=${text}`], flags), /expected a whole number/);
  }
});

Deno.test("a mistake gets one line of advice, exit 2 and no stack trace", async () => {
  const mistakes = [
    [["aply"], /did you mean "apply"/],
    [["apply", "--wiat"], /did you mean "--wait"/],
    [["apply", "--force"], /did you mean "--recreate"/],
    [["delete", "pod/web", "--force", "--grace-period", "5"], /contradicts/],
    [["apply", "app.yaml"], /Unexpected "app.yaml"/],
    [["apply", "-f", "x", "--timeout", "30"], /duration with a unit/],
    [["apply", "-f", "x", "-o", "xml"], /expected json, yaml or name/],
    [["get", "pods", "--kubeconfig", "/no/such/file"], /\/no\/such\/file/],
  ];
  for (const [args, advice] of mistakes) {
    const { code, stdout, stderr } = await runKeelson(args);
    assert.deepEqual([code, stdout], [2, ""], stderr);
    assert.match(stderr, advice);
    assert.equal(stderr.trim().split("\n").length, 1, stderr);
  }
});
