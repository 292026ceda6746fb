import type { Fields } from "../../core/object.ts";
import { BINDINGS, RETIRED_BINDINGS } from "./device_rules.ts";
import { alternatives, type Findings, quote } from "./findings.ts";
import { sourcesOf } from "./named_list.ts";
import { given, pathOf } from "./paths.ts";

/** Checks what ties interfaces and networks together. */
export function checkNetworking(instance: Fields, findings: Findings): void {
  const interfaces: Fields[] = instance.domain.devices.interfaces ?? [];
  const networks: Fields[] = instance.networks ?? [];
  for (const named of [interfaces, networks]) {
    findings.unique(named, "name", "give one another name");
  }

  const names = new Set(interfaces.map(({ name }) => name));
  for (const network of networks) {
    if (!findings.atMostOne(network, sourcesOf(network), "a network has one source; keep one")) {
      findings.lacks(pathOf(network), "it needs a source, such as pod or multus");
    }
    if (network.name !== undefined && !names.has(network.name)) {
      findings.lacks(pathOf(network), `no interface is named ${quote(network.name)}; add one`);
    }
  }
  const [primary, ...others] = networks.filter(({ pod, multus }) => pod || multus?.default);
  for (const other of others) {
    const reason = "a VM has one pod network or default Multus network; move one to multus";
    findings.conflict(pathOf(other), pathOf(primary!), reason);
  }

  const networkNamed = new Map(networks.map((network) => [network.name, network]));
  for (const device of interfaces) checkInterface(device, networkNamed.get(device.name), findings);
}

function checkInterface(device: Fields, network: Fields | undefined, findings: Findings): void {
  const retired = given(device, RETIRED_BINDINGS);
  for (const key of retired) {
    findings.refuse(pathOf(device, key), `KubeVirt has dropped it; use ${alternatives(BINDINGS)}`);
  }
  const binding = findings.atMostOne(device, BINDINGS, "an interface has one binding; keep one");
  if (!binding && retired.length === 0) {
    findings.lacks(pathOf(device), `it needs a binding: ${alternatives(BINDINGS)}`);
  }
  findings.unique(device.ports ?? [], "name", "give one another name");

  if (!network) {
    if (device.name === undefined) return;
    findings.lacks(pathOf(device), `no network is named ${quote(device.name)}; add one`);
    return;
  }
  const [source] = sourcesOf(network);
  if (device.masquerade && source && !network.pod) {
    const reason = "masquerade works only on the pod network; use bridge";
    findings.conflict(pathOf(device, "masquerade"), pathOf(network, source), reason);
  }
}
