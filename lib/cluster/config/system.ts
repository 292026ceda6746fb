import { InputError, messageOf } from "../../core/errors.ts";
import { readText } from "../../manifests/read_text.ts";

/** A variable that decides which cluster is meant: not being allowed to look is an error. */
export function decidingVariable(name: string): string | undefined {
  try {
    return globalThis.process.env[name] || undefined;
  } catch (cause) {
    throw new InputError(
      `Cannot tell which cluster to use: run with --allow-env=${name}, or name a kubeconfig`,
      { cause },
    );
  }
}

// YAML, JSON, PEM, a JSON web token, or base64.
const CONTENTS = /[\n\r{"]|: |-----|eyJ[\w-]+\.|[A-Za-z\d+]{64}|[A-Za-z\d+/]{200}/;

/** For a path that leads to no file: what was put in its place by mistake may be a secret. */
export function refuseContents(path: string, what: string): void {
  if (!CONTENTS.test(path)) return;
  throw new InputError(
    `Cannot read ${what}: expected a path, but this looks like a file's contents; save them to a file`,
  );
}

/** False only when the file is known to be absent. `what` names it in an error. */
export function fileExists(path: string, what: string): boolean {
  try {
    globalThis.process.getBuiltinModule("node:fs").statSync(path);
    return true;
  } catch (cause) {
    refuseContents(path, what);
    const { code, name } = cause as { code?: string; name: string };
    if (code === "ENOENT") return false;
    const why = name === "NotCapable" ? `run with --allow-read=${path}` : messageOf(cause);
    throw new InputError(`Cannot read ${what}: ${why}`, { cause });
  }
}

export async function readConfigText(path: string, what: string): Promise<string> {
  if (!fileExists(path, what)) throw new InputError(`Cannot read ${what}: ${path} does not exist`);
  return await readText(path);
}
