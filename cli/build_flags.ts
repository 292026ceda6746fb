import { InputError } from "../lib/core/errors.ts";
import type { BuildConfigMapOptions } from "../lib/builders/options.ts";
import type { Flags, FlagValues } from "./command.ts";
import { readPairs } from "./input.ts";

/** What `build configmap` and `build secret` share. */
export const BUILD_FLAGS = {
  "from-literal": { value: "KEY=VALUE", multiple: true, help: "A key and its value" },
  "from-file": {
    value: "[KEY=]PATH",
    multiple: true,
    help: "A file, every file of a folder, or KEY=- for standard input",
  },
  "from-env-file": { value: "PATH", multiple: true, help: "A file of KEY=value lines" },
  namespace: { short: "n", value: "NAME", help: "The namespace to write into the manifest" },
  label: { value: "KEY=VALUE", multiple: true, help: "A label for the object" },
  "append-hash": { help: "Add a hash of the content to the name" },
  immutable: { help: "Have the server refuse any later change to the content" },
  strict: { help: "With --strict=false, take empty files, quotes and the like as kubectl does" },
  output: { short: "o", choices: ["json", "yaml"], help: "Print in this form (default yaml)" },
} as const satisfies Flags;

export function readBuildOptions(
  flags: FlagValues<typeof BUILD_FLAGS>,
  [name, ...others]: readonly string[],
): BuildConfigMapOptions {
  // A stray word is not quoted: it may be the rest of a password with a space in it.
  if (name === undefined || others.length > 0) {
    throw new InputError("Give exactly one name, and put a value that has spaces in quotes");
  }
  return {
    name,
    namespace: flags.namespace,
    labels: readPairs("--label", flags.label),
    literals: readPairs("--from-literal", flags["from-literal"]),
    // kubectl reads these two flags as lists.
    files: flags["from-file"]?.flatMap((paths) => paths.split(",")),
    envFiles: flags["from-env-file"]?.flatMap((paths) => paths.split(",")),
    appendHash: flags["append-hash"],
    immutable: flags.immutable,
    strict: flags.strict,
  };
}
