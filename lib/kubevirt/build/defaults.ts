import type { Fields } from "../../core/object.ts";
import { type Group, mergeExclusive, omit } from "./layers.ts";

// On every entry at once, these would clash.
const PER_DEVICE = ["name", "bootOrder", "serial", "macAddress", "pciAddress"];

/** Lays a list of `defaults` under an entry. Earlier ones win. */
export function overDefaults(
  defaults: Fields[] | undefined,
  group: Group,
): (entry: Fields) => Fields {
  const over = (lower: Fields, entry: Fields): Fields => mergeExclusive(lower, entry, group);
  const shared = omit((defaults ?? []).reduceRight(over, {}), PER_DEVICE);
  if (shared.disk) shared.disk = omit(shared.disk, PER_DEVICE);
  return (entry) => over(shared, entry);
}

/** The source that a default device takes: the one of its own name, or else the first. */
export function defaultSourceFor(device: Fields, sources: Fields[] = []): Fields | undefined {
  const source = sources.find(({ name }) => name === device.name) ?? sources[0];
  return source && omit(source, ["name"]);
}
