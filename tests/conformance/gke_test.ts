import assert from "node:assert/strict";
import * as gke from "../../lib/gke/mod.ts";
import { NODE_POOL } from "../../lib/gke/field_types.ts";
import { UPDATE_GROUPS, updateFor } from "../../lib/gke/updates.ts";
import { apiDescription, exchangeViolations } from "../gke/api_description.ts";
import { everyField } from "../gke/every_field.ts";
import { startGke } from "../gke/stand_in.ts";
import { conformanceTest } from "../support/conformance.ts";

// GKE sets these too, though its description does not mark them.
const OUTPUT = ["conditions", "etag", "autopilotConfig", "upgradeOptions"];

conformanceTest("the table of node pool fields agrees with GKE's API description", async () => {
  const { schemas } = await apiDescription();
  const typeOf = (schema) => {
    if (schema.$ref) return typeOf(schemas[schema.$ref]);
    if (schema.items) return [typeOf(schema.items)];
    if (schema.enum) return new Set(schema.enum);
    if (schema.additionalProperties?.type === "string") return "map";
    if (schema.properties) {
      return Object.fromEntries(
        Object.entries(schema.properties).map(([name, member]) => [
          name,
          member.readOnly || OUTPUT.includes(name) ? "output" : typeOf(member),
        ]),
      );
    }
    const type = schema.format ?? schema.type;
    return { "string": "text", "boolean": "flag", "google-duration": "seconds" }[type] ?? type;
  };
  assert.deepEqual(NODE_POOL, typeOf(schemas.NodePool));
});

conformanceTest("whatever an update can carry is changed in place", async () => {
  const { properties } = (await apiDescription()).schemas.UpdateNodePoolRequest;
  const sent = UPDATE_GROUPS.flatMap(({ fields }) => fields)
    .flatMap((field) => Object.keys(updateFor(field, everyField(1))));
  const carried = Object.keys(properties)
    .filter((name) => !properties[name].deprecated && name !== "name" && name !== "etag");
  assert.deepEqual(new Set(sent), new Set(carried));
});

conformanceTest("every request and reply in a pool's life fits GKE's API description", async () => {
  await using standIn = await startGke("us-central1");
  const handle = standIn.connect();
  const [first, second] = [everyField(1), everyField(2)];
  await gke.applyNodePool(handle, first);
  const inPlace = structuredClone(first);
  for (const field of ["management", "autoscaling", ...UPDATE_GROUPS.flatMap((g) => g.fields)]) {
    const [outer, inner] = field.split(".");
    if (inner) inPlace[outer][inner] = second[outer][inner];
    else inPlace[outer] = second[outer];
  }
  assert.equal((await gke.applyNodePool(handle, inPlace)).action, "updated");
  assert.equal((await gke.applyNodePool(handle, second, { recreate: true })).action, "replaced");
  await gke.resizeNodePool(handle, "web", 0, { force: true });
  await gke.listNodePools(handle);
  await gke.removeNodePool(handle, "web");

  const api = await apiDescription();
  const exchanges = standIn.exchanges.filter(({ call }) => call !== "group");
  assert.equal(new Set(exchanges.map(({ call }) => call)).size, 10);
  assert.deepEqual(exchanges.flatMap((exchange) => exchangeViolations(api, exchange)), []);

  const [update] = standIn.received("update");
  for (const body of [{ diskSizeGb: 1 }, { nodePool: {} }, { zone: "z" }, { labels: [] }]) {
    assert.equal(exchangeViolations(api, { ...update, body }).length, 1);
  }
});
