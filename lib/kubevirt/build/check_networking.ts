import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import { alternatives, type Problems, quote } from "../../core/problems.ts";
import { BINDINGS, RETIRED_BINDINGS } from "./device_rules.ts";
import { given } from "./layers.ts";
import { sourcesOf } from "./named_list.ts";

/** Checks what ties interfaces and networks together. */
export function checkNetworking({ spec }: Fields, problems: Problems): void {
  const instance = spec.template.spec;
  const interfaces: Fields[] = instance.domain.devices.interfaces ?? [];
  const networks: Fields[] = instance.networks ?? [];
  for (const named of [interfaces, networks]) {
    problems.unique(named, "name", "give one another name");
  }

  const names = new Set(interfaces.map(({ name }) => name));
  for (const network of networks) {
    if (!problems.atMostOne(network, sourcesOf(network), "a network has one source; keep one")) {
      problems.lacks(pathOf(network), "it needs a source, such as pod or multus");
    }
    if (network.name !== undefined && !names.has(network.name)) {
      problems.lacks(pathOf(network), `no interface is named ${quote(network.name)}; add one`);
    }
  }
  const [primary, ...others] = networks.filter(({ pod, multus }) => pod || multus?.default);
  for (const other of others) {
    const reason = "a VM has one pod network or default Multus network; move one to multus";
    problems.conflict(pathOf(other), pathOf(primary!), reason);
  }

  const networkNamed = new Map(networks.map((network) => [network.name, network]));
  for (const device of interfaces) {
    checkInterface(device, networkNamed.get(device.name), spec.preference, problems);
  }
}

function checkInterface(
  device: Fields,
  network: Fields | undefined,
  preference: Fields | undefined,
  problems: Problems,
): void {
  const retired = given(device, RETIRED_BINDINGS);
  for (const key of retired) {
    problems.refuse(pathOf(device, key), `KubeVirt has dropped it; use ${alternatives(BINDINGS)}`);
  }
  const binding = problems.atMostOne(device, BINDINGS, "an interface has one binding; keep one");
  // A preference can give an interface on the pod network its binding.
  if (!binding && retired.length === 0 && !(preference && network?.pod)) {
    problems.lacks(pathOf(device), `it needs a binding: ${alternatives(BINDINGS)}`);
  }
  problems.unique(device.ports ?? [], "name", "give one another name");

  if (!network) {
    if (device.name === undefined) return;
    problems.lacks(pathOf(device), `no network is named ${quote(device.name)}; add one`);
    return;
  }
  const [source] = sourcesOf(network);
  if (device.masquerade && source && !network.pod) {
    const reason = "masquerade works only on the pod network; use bridge";
    problems.conflict(pathOf(device, "masquerade"), pathOf(network, source), reason);
  }
}
