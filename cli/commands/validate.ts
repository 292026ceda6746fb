import { formatProblem, InputError } from "../../lib/core/errors.ts";
import { formatRef } from "../../lib/core/ref.ts";
import { gatherManifests } from "../../lib/manifests/load_manifests.ts";
import type { ValidationFinding } from "../../lib/validation/findings.ts";
import { loadSchemas } from "../../lib/validation/schema_file.ts";
import { validateInput, type ValidationReport } from "../../lib/validation/validate_input.ts";
import { type Command, defineCommand, EXIT } from "../command.ts";
import { DEFAULTS_FLAGS, FILE_FLAGS } from "../flags.ts";
import { readPairs } from "../input.ts";
import { printData } from "../print_data.ts";
import { type Line, print, printAside } from "../terminal.ts";

const command: Command = defineCommand({
  summary: "Check manifests against saved schemas and their own CRDs, with no cluster",
  usage: "-f PATH... [--schemas FILE] [FLAGS]",
  examples: [
    "keelson validate -f deploy/ -R --schemas schemas.json",
    "helm template shop | keelson validate -f - --schemas schemas.json --strict=false -o json",
  ],
  flags: {
    ...FILE_FLAGS,
    default: DEFAULTS_FLAGS.default,
    schemas: { value: "FILE", help: "What keelson schema pull saved: a file, a URL or -" },
    strict: { help: "Unknown fields are errors (default); with --strict=false, warnings" },
    "allow-missing-schemas": { help: "A kind with no schema is a warning, not an error" },
    output: { short: "o", choices: ["json", "yaml"], help: "Print the report in this form" },
    quiet: { short: "q", help: "Print only findings" },
  },
  async run(flags): Promise<number> {
    const { filename, recursive, strict, output } = flags;
    if (!filename) throw new InputError("Give the manifests with -f: a file, a folder, a URL or -");
    if (flags.schemas === "-" && filename.includes("-")) {
      throw new InputError("Standard input can be read only once; give - to -f or to --schemas");
    }
    const defaults = readPairs("--default", flags.default);
    const report = validateInput(await gatherManifests(filename, { recursive, defaults }), {
      schemas: flags.schemas === undefined ? undefined : await loadSchemas(flags.schemas),
      strict,
      allowMissingSchemas: flags["allow-missing-schemas"],
    });
    if (output) printData(report, output);
    else print(report.findings.map(toLine));
    if (!output && !flags.quiet) printAside(summarize(report));
    return report.valid ? EXIT.done : EXIT.badInput;
  },
});
export default command;

function toLine({ severity, ref, path, message, ...place }: ValidationFinding): Line {
  const parts = [severity, ref && formatRef(ref).trim(), path, message];
  const text = formatProblem({ ...place, message: parts.filter(Boolean).join(": ") });
  return { text, style: severity === "error" ? "red" : "yellow" };
}

function summarize({ checked, uncheckedRules, findings }: ValidationReport): string {
  const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const warnings = count(findings.length - errors, "warning");
  const unchecked = uncheckedRules > 0 ? `, ${count(uncheckedRules, "rule")} not checked` : "";
  return `Checked ${count(checked, "object")}: ${count(errors, "error")}, ${warnings}${unchecked}`;
}
