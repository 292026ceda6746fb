import { deno } from "../../core/environment.ts";

export interface SpawnOptions {
  args: string[];
  /** Added to this process's variables. */
  env: Record<string, string>;
  stdin: "inherit" | "null";
  stdout: "piped";
  stderr: "inherit" | "piped";
}

export interface Child {
  stdout: ReadableStream<BufferSource>;
  /** Only if it is piped. */
  stderr: ReadableStream<BufferSource>;
  status: Promise<{ code: number | null; signal: string | null }>;
  kill(signal: "SIGKILL"): void;
}

interface WithCommand {
  Command: new (command: string, options: SpawnOptions) => { spawn(): Child };
}

/** Starts a program. Under Deno, `node:child_process` would need leave to read every variable. */
export async function spawn(command: string, options: SpawnOptions): Promise<Child> {
  if (deno) return new (deno as unknown as WithCommand).Command(command, options).spawn();
  const { getBuiltinModule, env } = globalThis.process;
  const child = getBuiltinModule("node:child_process").spawn(command, options.args, {
    env: { ...env, ...options.env },
    stdio: [
      options.stdin === "null" ? "ignore" : "inherit",
      "pipe",
      options.stderr === "piped" ? "pipe" : "inherit",
    ],
  });
  const { Readable } = getBuiltinModule("node:stream");
  const [stdout, stderr] = [child.stdout, child.stderr].map((pipe) => pipe && Readable.toWeb(pipe));
  const status: Child["status"] = new Promise((resolve) =>
    child.on("exit", (code, signal) => resolve({ code, signal }))
  );
  await new Promise((resolve, reject) => child.on("spawn", resolve).on("error", reject));
  return { stdout, stderr, status, kill: (signal) => child.kill(signal) } as Child;
}
