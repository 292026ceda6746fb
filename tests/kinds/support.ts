import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, runDeno } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";

const CONFIG = ["--config", join(ROOT, "deno.json")];

/** Type-checks files as a user's, and gives each error as `file:line: the code that it points at`. */
export async function typeErrors(files: Record<string, string>) {
  using folder = tempFolder(files);
  const args = ["check", "--quiet", ...CONFIG, ...Object.keys(files)];
  const { code, stderr } = await runDeno(args, { cwd: folder.path });
  const places = stderr.matchAll(/^ {4}at file:.*\/([^/]+):(\d+):(\d+)$/gm);
  const errors = [...places].map(([, file, line, column]) => {
    const rest = files[file]?.split("\n")[line - 1].slice(column - 1);
    return `${file}:${line}: ${rest?.match(/^[\w$]+|^"[^"]*"|^./)}`;
  });
  assert.equal(code === 0, errors.length === 0, stderr);
  return { errors: errors.sort(), stderr };
}

export async function assertCompiles(files: Record<string, string>) {
  const { errors, stderr } = await typeErrors(files);
  assert.deepEqual(errors, [], stderr);
}

/** With the default settings, as in a project of the user's. */
export async function assertTidy(module: string) {
  using folder = tempFolder({ "kinds.ts": module });
  for (const args of [["fmt", "--check"], ["lint"]]) {
    await runDeno([...args, "kinds.ts"], { cwd: folder.path, check: true });
  }
}

/** A CRD with one schema for each of its versions. */
export function crdOf(kind: string, schema, { group = "example.com", versions = ["v1"] } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: { type: "object", ...schema } },
      })),
    },
  };
}
