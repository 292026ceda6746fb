import type { Fields } from "../../core/object.ts";
import { toBillionths } from "../../core/quantity.ts";
import { derived, moved } from "./layers.ts";

const DEFAULT_MEMORY = "512Mi";
const ONE_BYTE = toBillionths("1")!;

/** The guest memory that KubeVirt's common preferences insist on, where it exceeds the default. */
const REQUIRED_MEMORY: [preference: RegExp, memory: string][] = [
  [/^(windows\.11|oraclelinux|rhel\.\d+\.realtime)\b/, "4Gi"],
  [/^windows\.(xp|2k3|2k8|2k12)\b/, DEFAULT_MEMORY],
  [/^(fedora|ubuntu|opensuse|sles|windows)\b/, "2Gi"],
  [/^rhel\.7\b/, "1Gi"],
  [/^(rhel|centos)\b/, "1536Mi"],
];
// Enough for all but the first row.
const INFERRED_MEMORY = "2Gi";

/** What to lay over the VM's domain, so that the guest has the memory that was asked for, or some. */
export function sizeMemory({ spec }: Fields, options: Fields): Fields {
  const { resources, memory } = spec.template.spec.domain;
  // KubeVirt takes the request for the guest's size only if there is no `guest`.
  if (memory?.guest !== undefined) {
    return options.guestMemory === undefined ? moved(options, "memory", "memory.guest") : {};
  }
  const size = spec.instancetype ?? resources?.requests?.memory ?? resources?.limits?.memory;
  if (size !== undefined) return {};
  const required = requiredBy(spec.preference);
  const amount = inWholePages(required, memory?.hugepages?.pageSize);
  const sized = required === DEFAULT_MEMORY
    ? { resources: { requests: { memory: amount } } }
    : { memory: { guest: amount } };
  return derived(sized, ["memory"]);
}

function requiredBy(preference: Fields | undefined): string {
  if (preference?.inferFromVolume) return INFERRED_MEMORY;
  return REQUIRED_MEMORY.find(([name]) => name.test(preference?.name))?.[1] ?? DEFAULT_MEMORY;
}

function inWholePages(amount: string, pageSize: string | undefined): string {
  const [wanted, page = 0n] = [toBillionths(amount)!, toBillionths(pageSize)];
  if (page < ONE_BYTE || wanted % page === 0n) return amount;
  const pages = wanted / page + 1n;
  const bytes = pages * page / ONE_BYTE;
  return bytes % 2n ** 30n === 0n ? `${bytes >> 30n}Gi` : String(bytes);
}
