import type { Fields } from "../../core/object.ts";
import { pathOf } from "../../core/paths.ts";
import type { Problems } from "../../core/problems.ts";
import { defaultSourceFor, overDefaults } from "./defaults.ts";
import { BINDINGS, RETIRED_BINDINGS } from "./device_rules.ts";
import { derived, expandItems, given, merge, mergeAt, moved, omit, oneOf } from "./layers.ts";
import { NamedList, nameOf, numbered, sourcesOf, spelledSource } from "./named_list.ts";

const SOURCES = ["network", "multus"];
const bindingsOf = oneOf([...BINDINGS, ...RETIRED_BINDINGS]);

/** Adds the interfaces, and the network of each. */
export function addNetworking(instance: Fields, options: Fields, problems: Problems): void {
  const { devices } = instance.domain;
  const interfaces = new NamedList(devices, "interfaces");
  const networks = new NamedList(instance, "networks");
  const connect = (device: Fields, source: Fields = {}): void => {
    interfaces.join(device, bindingsOf);
    const path = pathOf(device);
    const hasSource = sourcesOf(source).length > 0;
    if (!hasSource && networks.inherited(device.name)) return;
    const name = moved(device, "name", "name");
    networks.replace(mergeAt(path, name, hasSource ? source : derived({ pod: {} }, path)));
  };

  const { defaults = {} } = options;
  let entries: Fields[] = options.interfaces ?? [];
  if (options.interfaces) {
    if (entries.length === 0) devices.autoattachPodInterface = false;
  } else if (defaults.interfaces?.length > 0) {
    for (const device of defaults.interfaces) {
      connect(
        merge(nameOf(device, "default"), device),
        defaultSourceFor(device, defaults.networks),
      );
    }
  } else if (!instance.networks && !given(devices, ["interfaces", "autoattachPodInterface"])[0]) {
    // KubeVirt's own default is a bridge on the pod network, which blocks live migration.
    entries = [derived({}, ["interfaces"])];
  }

  const completeDevice = overDefaults(defaults.interfaces, bindingsOf);
  const completeSource = overDefaults(defaults.networks, sourcesOf);
  for (const entry of entries) {
    const isMultus = (entry.multus ?? entry.network?.multus) !== undefined;
    const name = nameOf(entry, isMultus ? numbered("net", entry) : "default");
    const key = problems.atMostOne(entry, SOURCES, "an interface has one network; keep one");
    const own = key === "multus"
      ? moved(entry, key, "multus.networkName")
      : spelledSource(entry, "network", name, problems);
    const keepsInherited = sourcesOf(own).length === 0 && networks.inherited(name.name);
    const ports = moved(entry, "ports", "ports", (ports) => expandItems(ports, "port"));
    const device = completeDevice(omit(entry, SOURCES));
    connect(
      mergeAt(pathOf(entry), name, device, ports),
      keepsInherited ? {} : completeSource(own),
    );
  }

  const onPod = new Set(networks.entries.filter(({ pod }) => pod).map(({ name }) => name));
  interfaces.fillIn((device) => {
    if (bindingsOf(device).length > 0) return {};
    return onPod.has(device.name) ? { masquerade: {} } : { bridge: {} };
  });
}
