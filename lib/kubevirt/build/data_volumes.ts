import { checkValues } from "../../core/check.ts";
import type { Fields, Untyped } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { REFERENCE, VM_NAME } from "./common_rules.ts";
import { CLAIM_FIELDS } from "./device_rules.ts";
import { derived, given, merge, mergeAt, mergeExclusive, moved, omit, oneOf } from "./layers.ts";
import { NamedList, nameOf, numbered } from "./named_list.ts";

const STORAGE_KEYS = ["size", ...Object.keys(CLAIM_FIELDS)];
const SIZE_PLACE = "resources.requests.storage";

/** Each way to give a source: its place in the DataVolume's spec, and how the value is converted. */
const SOURCES: Record<string, [string, ((value: Untyped, namespace?: string) => unknown)?]> = {
  source: ["source"],
  sourceRef: ["sourceRef"],
  http: ["source.http.url"],
  registry: ["source.registry.url", (image) => image.includes("://") ? image : `docker://${image}`],
  blank: ["source.blank", () => ({})],
  clone: ["source.pvc", splitReference],
  snapshot: ["source.snapshot", splitReference],
  dataSource: ["sourceRef", (reference) => ({ kind: "DataSource", ...splitReference(reference) })],
};

function splitReference(reference: string, fallback?: string): Fields {
  const [name, namespace = fallback] = reference.split("/").reverse();
  return namespace === undefined ? { name } : { namespace, name };
}

export function addDataVolumes(
  vm: Fields,
  entries: Fields[],
  attach: (disk: Fields, source: Fields) => void,
  problems: Problems,
): void {
  const templates = new NamedList(vm.spec, "dataVolumeTemplates", (entry) => entry.metadata?.name);
  // Only the first name stays the same as entries come and go, and the name ties a disk to its data.
  const mayShift = entries.some((entry) =>
    entry.name === undefined && numbered("dv", entry) !== "dv0"
  );
  for (const entry of entries) {
    const path = pathOf(entry);
    const diskName = nameOf(entry, numbered("dv", entry));
    // DataVolumes share the namespace, so a made-up name includes the VM's, if that is usable.
    const prefix = VM_NAME.valid?.(vm.metadata.name ?? "") ? `${vm.metadata.name}-` : "";
    const metadata = nameOf(entry, `${prefix}${diskName.name}`);
    if (mayShift && entry.name === undefined) {
      const advice = `name it; in a VM that exists, its data is under the name "${metadata.name}"`;
      problems.refuse(path, `only one data volume, the first, may be unnamed, so ${advice}`);
    }
    const source = readSource(entry, vm.metadata.namespace, problems);
    const storage = readStorage(entry, problems);
    const inherited = source ? undefined : templates.inherited(metadata.name);
    const spec = inherited
      ? mergeExclusive(inherited.spec ?? {}, storage ?? {}, oneOf(["pvc", "storage"]))
      : merge(source, storage ?? derived({ storage: {} }, path));
    const template = merge(inherited, derived({ metadata }, path));
    template.spec = mergeAt(path, spec);
    templates.replace(template);

    const disk = omit(entry, [...Object.keys(SOURCES), ...STORAGE_KEYS, "pvc"]);
    attach(merge(diskName, disk), derived({ dataVolume: metadata }, path));
  }
}

function readSource(entry: Fields, namespace: string, problems: Problems): Fields | undefined {
  const keys = Object.keys(SOURCES).filter((key) => entry[key] !== false);
  const key = problems.atMostOne(entry, keys, "a data volume has one source; keep one");
  if (key === undefined) return undefined;
  if (["clone", "snapshot", "dataSource"].includes(key)) {
    checkValues(entry[key], REFERENCE, pathOf(entry, key), problems);
  }
  const [place, convert] = SOURCES[key]!;
  return moved(entry, key, place, convert && ((value) => convert(value, namespace)));
}

function readStorage(entry: Fields, problems: Problems): Fields | undefined {
  const flat = given(entry, STORAGE_KEYS);
  const { pvc } = entry;
  if (!pvc) {
    const place = (key: string): string => `storage.${key === "size" ? SIZE_PLACE : key}`;
    return flat[0] ? merge(...flat.map((key) => moved(entry, key, place(key)))) : undefined;
  }
  for (const key of flat) {
    const reason = "both describe the storage; keep one of the two forms";
    problems.conflict(pathOf(pvc), pathOf(entry, key), reason);
  }
  return moved(entry, "pvc", "pvc", () =>
    merge(
      derived({ accessModes: ["ReadWriteOnce"] }, pathOf(pvc)),
      moved(pvc, "storage", SIZE_PLACE),
      omit(pvc, ["storage"]),
    ));
}
