import { join } from "node:path";
import { bareEnv, ROOT, runDeno } from "../support/process.ts";

/** Keeps a program to the stand-in, whatever Google's library would like to look for. */
export function confinedEnv(standIn, extra = {}) {
  const GCE_METADATA_HOST = new URL(standIn.url).host;
  return { GCE_METADATA_HOST, METADATA_SERVER_DETECTION: "none", ...extra };
}

export function confinedArgs(script, permissions = ["--allow-env", "--allow-read"]) {
  const config = ["--config", join(ROOT, "deno.json")];
  const net = "--allow-net=127.0.0.1";
  return ["run", "--quiet", "--no-prompt", ...config, net, ...permissions, join(ROOT, script)];
}

export function nodepoolArgs(standIn, args) {
  return [...confinedArgs("cli/main.ts"), "nodepool", args[0], ...standIn.flags, ...args.slice(1)];
}

export const READY_TOKEN = { GCP_ACCESS_TOKEN: "ready-made-token" };

/** `keelson nodepool …` against the stand-in. */
export function nodepool(standIn, args, { env = READY_TOKEN, ...options } = {}) {
  return runDeno(nodepoolArgs(standIn, args), { ...options, env: confinedEnv(standIn, env) });
}

/** The same as a process that the test can signal, with `home` as its home folder. */
export function spawnNodepool(standIn, args, home) {
  return new Deno.Command(Deno.execPath(), {
    args: nodepoolArgs(standIn, args),
    clearEnv: true,
    env: bareEnv(home, confinedEnv(standIn, READY_TOKEN)),
    stdout: "null",
    stderr: "piped",
  }).spawn();
}
