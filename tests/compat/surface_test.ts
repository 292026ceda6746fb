// What 0.1.0 offered and saved, recorded from that release. Its types are in 0.1.0/types.ts.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { parseFlags } from "../../cli/args.ts";
import { EXIT } from "../../cli/command.ts";
import { COMMANDS } from "../../cli/commands.ts";
import project from "../../deno.json" with { type: "json" };
import { loadSchemas, validateManifests } from "../../mod.ts";
import released from "./0.1.0/surface.json" with { type: "json" };

Deno.test("every entry point of 0.1.0 still exports what it did", async () => {
  for (const [entry, names] of Object.entries(released.exports)) {
    const module = await import(`../../${project.exports[entry]}`);
    assert.deepEqual(names.filter((name) => typeof module[name] !== "function"), [], entry);
  }
});

Deno.test("every exit code of 0.1.0 keeps its meaning", () => {
  assert.deepEqual({ ...EXIT, ...released.exitCodes }, EXIT);
});

Deno.test("every command of 0.1.0 reads each spelling of its flags as it did", async () => {
  for (const [name, lines] of Object.entries(released.commands)) {
    const { flags, positionals } = (await COMMANDS[name]()).default;
    for (const line of lines) {
      if (line === "ARGUMENTS") assert(positionals, name);
      else {
        for (const [args, values] of spellings(line)) {
          assert.deepEqual(parseFlags(args, flags), { values, positionals: [] }, `${name} ${args}`);
        }
      }
    }
  }
});

/** The ways to give the flag that a line such as `-o --output json|yaml` records. */
function* spellings(line) {
  const [, short, name, given, bare, many] =
    /^(?:(-\w) )?--(\S+)(?: (\S+))?(?: bare=(\S+))?( \.\.\.)?$/.exec(line);
  const gives = (value) => ({ [name]: many ? [value] : value });
  if (!given) yield [[`--${name}=false`], gives(false)];
  for (const flag of short ? [short, `--${name}`] : [`--${name}`]) {
    if (!given || bare) yield [[flag], gives(bare ?? true)];
    for (const text of given?.split("|") ?? []) {
      const value = text === "7" ? 7 : text;
      yield [[`${flag}=${text}`], gives(value)];
      if (!bare) yield [[flag, text], gives(value)];
      if (many) yield [[flag, text, flag, text], { [name]: [value, value] }];
    }
  }
}

Deno.test("a schema file that 0.1.0 pulled opens whole, and judges as it did", async () => {
  const file = fileURLToPath(new URL("0.1.0/cluster.schemas", import.meta.url));
  const schemas = await loadSchemas(file);
  const { kubernetesVersion, kinds, definitions } = JSON.parse(await Deno.readTextFile(file));
  assert.deepEqual({ ...schemas, kubernetesVersion, kinds, definitions }, schemas);

  const faults = (apiVersion, kind, spec) =>
    validateManifests([{ apiVersion, kind, metadata: { name: "a" }, spec }], { schemas })
      .findings.map(({ path }) => path).sort();
  assert.deepEqual(faults("v1", "Service", { ports: [{ port: 80, targetPort: "http" }] }), []);
  assert.deepEqual(faults("v1", "Service", { ports: [{ port: "80" }] }), ["spec.ports[0].port"]);
  assert.deepEqual(faults("example.com/v1", "Widget", { even: 2 }), []);
  assert.deepEqual(faults("example.com/v1", "Widget", { mode: "idle", even: 3 }), [
    "spec.even",
    "spec.mode",
  ]);
});
