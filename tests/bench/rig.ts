import assert from "node:assert/strict";
import { join } from "node:path";
import { type Manifest, toYaml } from "../../mod.ts";
import { bareEnv, ROOT, scriptArgs } from "../support/process.ts";
import type { TestSandbox } from "../support/sandbox.ts";
import type { TempFolder } from "../support/temp.ts";

export type Tool = "keelson" | "kubectl";

/** One whole process. Anything before it, such as filling a namespace, is not timed. */
export type Trial = () => Promise<number>;

/** Runs the two tools as whole processes against one sandbox. */
export class Rig {
  readonly sandbox: TestSandbox;
  readonly #folder: TempFolder;
  #files = 0;

  constructor(sandbox: TestSandbox, folder: TempFolder) {
    this.sandbox = sandbox;
    this.#folder = folder;
  }

  write(objects: Manifest[]): string {
    return this.#folder.write(`${++this.#files}.yaml`, objects.map(toYaml).join("---\n"));
  }

  async kubeconfigFor(server: string): Promise<string> {
    const text = await Deno.readTextFile(this.sandbox.kubeconfig);
    return this.#folder.write("relayed", text.replace(this.sandbox.running.server, server));
  }

  async namespace(): Promise<string> {
    return (await this.sandbox.namespace()).namespace;
  }

  /** Milliseconds. For Keelson, `summary` is checked, so that a run cannot be fast by being wrong. */
  async apply(
    tool: Tool,
    file: string,
    namespace: string,
    { summary = "", kubeconfig = this.sandbox.kubeconfig, script = "cli/main.ts", root = ROOT } =
      {},
  ): Promise<{ ms: number; stderr: string }> {
    const [program, ...args] = tool === "keelson"
      ? [Deno.execPath(), ...scriptArgs(join(root, script), root), "apply"]
      : [join(this.sandbox.running.binaries, "kubectl"), "apply", "--server-side"];
    const command = new Deno.Command(program, {
      args: [...args, "-f", file, "-n", namespace],
      clearEnv: true,
      // One home for all runs, so that kubectl keeps its discovery cache.
      env: bareEnv(this.#folder.path, { KUBECONFIG: kubeconfig }),
    });
    const started = performance.now();
    const output = await command.output();
    const ms = performance.now() - started;
    const stderr = new TextDecoder().decode(output.stderr);
    assert(output.success && (tool === "kubectl" || stderr.startsWith(summary)), stderr);
    return { ms, stderr };
  }
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** The medians of trials that take turns, after one round to warm up. */
export async function inTurns(rounds: number, ...trials: Trial[]): Promise<number[]> {
  const times = trials.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [i, trial] of trials.entries()) times[i]!.push(await trial());
  }
  return times.map((all) => median(all.slice(1)));
}

/** Fills a namespace of the tool's own, then applies `variants` to it in rotation. */
export async function repeating(
  rig: Rig,
  tool: Tool,
  variants: Manifest[][],
  summary: string,
  { namespace, script, root }: { namespace?: string; script?: string; root?: string } = {},
): Promise<Trial> {
  const files = variants.map((objects) => rig.write(objects));
  namespace ??= await rig.namespace();
  await rig.apply(tool, files[0], namespace, { root });
  let turn = 0;
  return async () =>
    (await rig.apply(tool, files[++turn % files.length], namespace, { summary, script, root })).ms;
}

export async function bothRepeating(
  rig: Rig,
  rounds: number,
  variants: Manifest[][],
  summary: string,
  script?: string,
) {
  return await inTurns(
    rounds,
    await repeating(rig, "keelson", variants, summary, { script }),
    await repeating(rig, "kubectl", variants, summary),
  );
}
