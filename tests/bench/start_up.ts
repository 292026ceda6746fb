import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { inTurns, type Trial } from "./rig.ts";
import { type Benchmarks, within } from "./rows.ts";

const building = (entry: string) => `
  import { buildVm } from "${pathToFileURL(join(ROOT, entry))}";
  console.log(buildVm({ name: "db", image: "fedora", memory: "4Gi" }).kind);`;

export const START_UP: Benchmarks = {
  async start() {
    using folder = tempFolder();
    const running = (name: string, script: string, output: string): Trial => {
      const args = scriptArgs(folder.write(name, script));
      const env = bareEnv(folder.path);
      return async () => {
        const started = performance.now();
        const { stdout } = await new Deno.Command(Deno.execPath(), { args, env, clearEnv: true })
          .output();
        const ms = performance.now() - started;
        assert.equal(new TextDecoder().decode(stdout).trim(), output);
        return ms;
      };
    };
    const [empty, area, whole] = await inTurns(
      41,
      running("empty.ts", "", ""),
      running("area.ts", building("lib/kubevirt/mod.ts"), "VirtualMachine"),
      running("whole.ts", building("mod.ts"), "VirtualMachine"),
    );
    return [
      within("buildVm from ./kubevirt", [area, empty], "an empty script", 3),
      within("buildVm from mod.ts", [whole, empty], "an empty script", 5),
    ];
  },
};
