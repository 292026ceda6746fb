import { InputError, messageOf } from "../../core/errors.ts";
import { MASK } from "../../core/secrets.ts";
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

// It starts as a path does, ends with an extension, or is a few plain words.
const PATH_LIKE =
  /^(\.{0,2}|~|[a-zA-Z]:)[/\\][^+=]*$|\.[a-z]{2,6}$|^([a-z]{1,12}[/._-]){0,4}[a-z]{1,12}$/;

/** A path that leads to no file, for a message. What was `typed` may be a misplaced token. */
export function showPath(path: string, typed = path): string {
  return PATH_LIKE.test(typed) ? path : `${MASK} (hidden, as it may be a secret and not a path)`;
}

/** False only when the file is known to be absent. `what` names it in an error. */
export function fileExists(path: string, what: string, typed = path): boolean {
  try {
    globalThis.process.getBuiltinModule("node:fs").statSync(path);
    return true;
  } catch (cause) {
    refuseContents(path, what);
    const { code, name } = cause as { code?: string; name: string };
    if (code === "ENOENT") return false;
    const why = name === "NotCapable" ? `run with --allow-read=${path}` : messageOf(cause);
    throw new InputError(
      `Cannot read ${what}: ${why.replaceAll(path, () => showPath(path, typed))}`,
    );
  }
}

export async function readConfigText(path: string, what: string, typed = path): Promise<string> {
  if (!fileExists(path, what, typed)) {
    throw new InputError(`Cannot read ${what}: ${showPath(path, typed)} does not exist`);
  }
  return await readText(path);
}
