import assert from "node:assert/strict";
import { apply, get } from "../../mod.ts";
import { actions, configMap, deployment, failureOf, job, service } from "../support/objects.ts";
import { useSandbox } from "../support/sandbox.ts";

const sandbox = useSandbox();

const named = (apiVersion, kind, fields) => ({
  apiVersion,
  kind,
  metadata: { name: "it" },
  ...fields,
});
const statefulSet = (serviceName, extra) =>
  named("apps/v1", "StatefulSet", {
    spec: { ...deployment("it", { image: serviceName }).spec, serviceName, ...extra },
  });
const claim = (storageClassName) =>
  named("v1", "PersistentVolumeClaim", {
    spec: {
      storageClassName,
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    },
  });

const IMMUTABLE = {
  "spec.template": (value) => job("it", { image: value }),
  "data": (value) => ({ ...configMap("it", { value }), immutable: true }),
  "spec.serviceName": (value) => statefulSet(value),
  "roleRef": (name) =>
    named("rbac.authorization.k8s.io/v1", "RoleBinding", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
    }),
  "spec.clusterIPs[0]": (value) => service("it", value === "one" ? {} : { clusterIP: "None" }),
  "spec.restartPolicy": (value) =>
    named("v1", "Pod", {
      spec: {
        restartPolicy: value === "one" ? "Always" : "Never",
        containers: [{ name: "a", image: "a" }],
      },
    }),
};

for (const [field, build] of Object.entries(IMMUTABLE)) {
  Deno.test(`a change to ${field} of a ${build("one").kind} is named, and made only with recreate`, async () => {
    const cluster = await sandbox.namespace();
    const { uid } = (await apply(cluster, build("one"))).results[0].object.metadata;
    const { message } = await failureOf(apply(cluster, build("two")));
    assert(message.includes(`Cannot change ${field} in place`), message);
    assert.deepEqual(
      actions(await apply(cluster, build("two"), { recreate: true, dryRun: true })),
      ["replaced"],
    );
    assert.equal((await get(cluster, build("one"))).metadata.uid, uid);

    assert.deepEqual(actions(await apply(cluster, build("two"), { recreate: true })), ["replaced"]);
    assert.notEqual((await get(cluster, build("two"))).metadata.uid, uid);
    assert.deepEqual(actions(await apply(cluster, build("two"), { recreate: true })), [
      "unchanged",
    ]);
  });
}

Deno.test("every strategy can re-create, and waits for the new object", async () => {
  const cluster = await sandbox.namespace();
  await apply(cluster, job("it"));
  for (const strategy of ["server-side", "patch", "replace", "three-way"]) {
    const { results } = await apply(cluster, job("it", { image: strategy }), {
      strategy,
      recreate: true,
      wait: true,
    });
    assert.deepEqual([results[0].action, results[0].object.status.succeeded], ["replaced", 1]);
  }
});

Deno.test("an object survives when the server would refuse its replacement", async () => {
  const cluster = await sandbox.namespace();
  const { uid } = (await apply(cluster, job("it"))).results[0].object.metadata;
  const broken = job("it", { image: "app:2" });
  broken.spec.template.spec.restartPolicy = "Always";
  assert.match(
    (await failureOf(apply(cluster, broken, { recreate: true }))).message,
    /would refuse the new one.*restartPolicy/,
  );
  assert.equal((await get(cluster, "job/it")).metadata.uid, uid);
});

Deno.test("an object with data survives recreate until its kind is allowed", async () => {
  const deletesClaims = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
  for (const build of [claim, (value) => statefulSet(value, deletesClaims)]) {
    const cluster = await sandbox.namespace();
    const { kind, metadata } = (await apply(cluster, build("one"))).results[0].object;
    assert.match(
      (await failureOf(apply(cluster, build("two"), { recreate: true }))).message,
      /allow data loss/,
    );
    const live = await get(cluster, build("one"));
    assert.deepEqual([live.metadata.uid, live.metadata.deletionTimestamp], [
      metadata.uid,
      undefined,
    ]);
    assert.deepEqual(
      actions(await apply(cluster, build("two"), { recreate: true, allowDataLoss: [kind] })),
      ["replaced"],
    );
  }
});
