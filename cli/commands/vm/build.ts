import { InputError, type Problem } from "../../../lib/core/errors.ts";
import { isFields, setOwn } from "../../../lib/core/json.ts";
import type { Fields, Manifest } from "../../../lib/core/object.ts";
import { formatPath, type Path } from "../../../lib/core/paths.ts";
import { Problems } from "../../../lib/core/problems.ts";
import { draftVm } from "../../../lib/kubevirt/build/build_vm.ts";
import { vmToInstance, vmToPool, vmToReplicaSet } from "../../../lib/kubevirt/siblings/convert.ts";
import { wrapInTemplate } from "../../../lib/kubevirt/siblings/template.ts";
import { type Command, defineCommand } from "../../command.ts";
import { readPairs } from "../../input.ts";
import { printData } from "../../print_data.ts";
import { print } from "../../terminal.ts";
import { type OptionSet, readOptionFiles } from "./build_files.ts";
import { readSettings, type Setting, VM_FLAGS } from "./build_flags.ts";

const command: Command = defineCommand({
  summary: "Print the manifest of a KubeVirt virtual machine, with no cluster",
  usage: "(NAME | -f PATH...) [FLAGS]",
  positionals: true,
  examples: [
    "keelson vm build db --image quay.io/containerdisks/fedora --memory 4Gi | keelson apply -f -",
    "keelson vm build -f fleet.yaml -n staging --ssh-key-file id_ed25519.pub",
    "keelson vm build web --instancetype u1.small --data-source os/fedora --as pool --replicas 3",
  ],
  flags: {
    filename: {
      short: "f",
      value: "PATH",
      multiple: true,
      help: "Options in YAML or JSON, one VM a document: a file, a URL or -. Flags override them",
    },
    ...VM_FLAGS,
    as: {
      choices: ["vm", "instance", "replicaset", "pool", "template"],
      help: "The kind to print",
    },
    replicas: {
      value: "COUNT",
      integer: true,
      help: "The size of a pool or replica set (default 1)",
    },
    parameter: {
      value: "NAME=TEXT",
      multiple: true,
      help: "A Template's parameter, which replaces TEXT and has it as its default",
    },
    output: { short: "o", choices: ["json", "yaml"], help: "Print in this form (default yaml)" },
  },
  async run(flags, [name, ...others]): Promise<void> {
    const { filename, as: kind = "vm", replicas } = flags;
    if (others.length > 0) throw new InputError("Give one name, or several VMs in a file with -f");
    if (name === undefined && !filename) throw new InputError("Give a name, or options with -f");
    if (replicas !== undefined && kind !== "pool" && kind !== "replicaset") {
      throw new InputError("The flag --replicas needs --as pool or --as replicaset");
    }
    if (flags.parameter && kind !== "template") {
      throw new InputError("The flag --parameter needs --as template");
    }
    const parameters = Object.entries(readPairs("--parameter", flags.parameter))
      .map(([name, value]) => ({ name, value, replaces: value }));
    const convert: (vm: Manifest) => Manifest = {
      vm: (vm: Manifest) => vm,
      instance: vmToInstance,
      replicaset: (vm: Manifest) => vmToReplicaSet(vm, { replicas }),
      pool: (vm: Manifest) => vmToPool(vm, { replicas }),
      template: (vm: Manifest) => {
        const { name = "", namespace } = vm.metadata ?? {};
        return wrapInTemplate(vm, name, { namespace, parameters });
      },
    }[kind];

    const settings = await readSettings(flags, name);
    const problems: Problem[] = [];
    const sets = filename ? await readOptionFiles(filename, problems) : [NO_FILE];
    const objects = buildAll(sets, settings, convert, problems);
    if (problems.length > 0) throw new InputError(problems);

    if (flags.output === "json" && objects.length > 1) {
      printData({ apiVersion: "v1", kind: "List", items: objects }, "json");
    } else {
      objects.every((object, i) => (i === 0 || print("---")) && printData(object, flags.output));
    }
  },
});
export default command;

const NO_FILE: OptionSet = { options: {}, placeOf: () => ({}) };

function buildAll(
  sets: readonly OptionSet[],
  settings: readonly Setting[],
  convert: (vm: Manifest) => Manifest,
  problems: Problem[],
): Manifest[] {
  const settingAt = (path: Path): Setting | undefined =>
    settings.find((setting) => setting.path.every((key, depth) => key === path[depth]));
  const aboutFlags = new Set<string>();
  const names = new Set<string>();

  return sets.flatMap(({ options, placeOf }) => {
    const found = new Problems((path) => settingAt(path)?.spelling ?? formatPath(path));
    const vm = draftVm(override(options, settings), found);
    const { name, namespace } = vm.metadata;
    if (name !== undefined && names.has(`${namespace}/${name}`)) {
      found.add(`An earlier VM is named "${name}" too; give each its own name`, ["name"]);
    }
    names.add(`${namespace}/${name}`);

    for (const { message, paths } of found.all) {
      const inFile = paths.find((path) => !settingAt(path));
      if (inFile) problems.push({ ...placeOf(String(inFile[0])), message });
      else if (!aboutFlags.has(message)) problems.push({ message });
      if (!inFile) aboutFlags.add(message);
    }
    if (found.all.length > 0) return [];
    try {
      return [convert(vm)];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const problem of error.problems) problems.push({ ...placeOf(), ...problem });
      return [];
    }
  });
}

/** A flag replaces a value or a whole list of the file, and adds to a map. */
function override(options: Fields, settings: readonly Setting[]): Fields {
  const merged = { ...options };
  for (const { path: [option = "", key], value } of settings) {
    if (option === "runStrategy") delete merged.running;
    if (key === undefined) merged[option] = value;
    else if (typeof key === "number") merged[option] = [...key === 0 ? [] : merged[option], value];
    // A file that has something else in place of the map keeps it, and is refused for it.
    else if (isFields(merged[option] ??= {})) {
      setOwn(merged[option] = { ...merged[option] }, key, value);
    }
  }
  return merged;
}
