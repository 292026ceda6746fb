import assert from "node:assert/strict";
import { dataAtRisk } from "../../lib/apply/input/data_kinds.ts";
import { namingBlocker } from "../../lib/apply/execute/explain.ts";
import { byOwner, reasonToSpare } from "../../lib/apply/guards/rules.ts";
import { asMember, respectingSet, setOf } from "../../lib/apply/set/membership.ts";
import { ApiError } from "../../lib/core/errors.ts";
import { configMap, crd, namespace, service } from "../support/objects.ts";

const nothing = { staying: [], dependents: new Map() };
const owned = (name, ...owners) =>
  configMap(name, {}, { uid: name, ownerReferences: owners.map((uid) => ({ uid })) });
const object = (apiVersion, kind, spec = {}) => ({ apiVersion, kind, metadata: {}, spec });

Deno.test("a member is spared for a controller, but not for a mere owner", () => {
  const ownedBy = (controller) =>
    configMap("a", {}, { ownerReferences: [{ kind: "X", controller }] });
  assert.equal(reasonToSpare(ownedBy(true), nothing), "It is now controlled by X");
  assert.equal(reasonToSpare(ownedBy(false), nothing), undefined);
  const labels = { "endpoints.kubernetes.io/managed-by": "endpoint-controller" };
  assert.match(reasonToSpare(configMap("a", {}, { labels }), nothing), /endpoint-controller/);
});

Deno.test("a namespace or CRD is spared for what stays in it, even with data loss allowed", () => {
  const allowDataLoss = ["Namespace", "CustomResourceDefinition"];
  const spare = (live, groupKind, namespace) =>
    reasonToSpare(live, {
      ...nothing,
      allowDataLoss,
      staying: [{ groupKind, namespace, name: "x" }],
    });
  assert.equal(spare(namespace("shop"), "Secret", "shop"), "It still holds Secret x");
  assert.equal(spare(namespace("shop"), "Secret", "other"), undefined);
  assert.equal(spare(configMap("shop"), "Secret", "shop"), undefined);
  assert.match(spare(crd("Thing"), "Thing.example.com", ""), /still defines Thing.example.com x/);
  assert.equal(spare(crd("Thing"), "Thing.example.org", ""), undefined);
});

Deno.test("the owners of what stays are spared all the way up, and no others", () => {
  const leftovers = [owned("top", "top"), owned("middle", "top"), owned("a", "b"), owned("b")];
  const dependents = byOwner([owned("kept", "middle")], leftovers);
  const spared = leftovers.filter((live) => reasonToSpare(live, { ...nothing, dependents }));
  assert.deepEqual(spared.map(({ metadata }) => metadata.name), ["top", "middle"]);
});

Deno.test("a kind that holds data needs consent for that very kind", () => {
  const claim = object("v1", "PersistentVolumeClaim");
  assert.match(reasonToSpare(claim, nothing), /allow data loss for PersistentVolumeClaim/);
  assert(dataAtRisk(claim, ["PersistentVolume"]));
  assert.equal(dataAtRisk(claim, ["PersistentVolumeClaim"]), undefined);
  const set = (whenDeleted) =>
    object("apps/v1", "StatefulSet", { persistentVolumeClaimRetentionPolicy: { whenDeleted } });
  const vm = (dataVolumeTemplates) =>
    object("kubevirt.io/v1", "VirtualMachine", { dataVolumeTemplates });
  assert.deepEqual(
    [set("Delete"), set("Retain"), vm([{}]), vm([]), object("example.com/v1", "Namespace")]
      .map((live) => !!dataAtRisk(live)),
    [true, false, true, false, false],
  );
});

Deno.test("a member stays in its set through an apply that names none, and no other takes it", () => {
  const live = asMember(configMap("a"), "one");
  assert.equal(setOf(respectingSet(configMap("a"), live)), "one");
  assert.equal(setOf(respectingSet(asMember(configMap("a"), "two"), configMap("a"))), "two");
  assert.throws(() => respectingSet(asMember(configMap("a"), "two"), live), /belongs to another/);
});

Deno.test("a refused address is traced only to a member that holds it", () => {
  const error = new ApiError("already allocated", { status: 422 });
  const blame = (wanted, held) =>
    namingBlocker(error, service("new", wanted), [service("old", held)]).message;
  const fixed = { clusterIP: "10.0.0.9" };
  assert.match(blame(fixed, fixed), /Service old holds the address 10.0.0.9/);
  assert.equal(blame(fixed, { clusterIP: "10.0.0.8" }), error.message);
  assert.equal(blame({ clusterIP: "None" }, { clusterIP: "None" }), error.message);
});
