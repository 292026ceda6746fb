import assert from "node:assert/strict";
import { threeWayMerge } from "../../mod.ts";
import { appOf, deployment, object, podOf, running } from "./fixtures.ts";

const inPod = (list, key) => [list, key, (items) => deployment({ [list]: items }), podOf];
const inContainer = (list, key) => [list, key, (items) => running({ [list]: items }), appOf];
const inMap = (apiVersion, kind, parent, list, key) => [
  list,
  key,
  (items) => object(apiVersion, kind, parent ? { [parent]: { [list]: items } } : { [list]: items }),
  (patch) => parent ? patch[parent] : patch,
];
const ADMISSION = "admissionregistration.k8s.io/v1";

const KEYED_LISTS = [
  ...["containers", "initContainers", "ephemeralContainers", "imagePullSecrets", "schedulingGates"]
    .map((list) => inPod(list, "name")),
  inPod("volumes", "name"),
  inPod("resourceClaims", "name"),
  inPod("hostAliases", "ip"),
  inPod("topologySpreadConstraints", "topologyKey"),
  inContainer("env", "name"),
  inContainer("ports", "containerPort"),
  inContainer("volumeMounts", "mountPath"),
  inContainer("volumeDevices", "devicePath"),
  inMap("v1", "Service", "spec", "ports", "port"),
  inMap("v1", "ServiceAccount", "", "secrets", "name"),
  inMap("v1", "ConfigMap", "metadata", "ownerReferences", "uid"),
  inMap("storage.k8s.io/v1", "CSINode", "spec", "drivers", "name"),
  inMap(ADMISSION, "ValidatingWebhookConfiguration", "", "webhooks", "name"),
  inMap(ADMISSION, "ValidatingAdmissionPolicy", "spec", "variables", "name"),
  inMap(ADMISSION, "ValidatingAdmissionPolicy", "spec", "matchConditions", "name"),
];

for (const [list, key, holding, holderOf] of KEYED_LISTS) {
  Deno.test(`${list} merges by ${key}, and by nothing else`, () => {
    const item = (id, name) => ({ name, hostnames: [name], [key]: id });
    const [foreign, ours, edited] = [item("a", "x"), item("b", "y"), item("b", "z")];
    const patch = threeWayMerge({}, holding([edited]), holding([foreign, ours]));
    assert.deepEqual(holderOf(patch)[list], [foreign, edited]);
  });
}
