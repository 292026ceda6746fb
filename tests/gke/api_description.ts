import { isFields } from "../../lib/core/json.ts";
import { readData } from "../support/conformance.ts";

let loaded;

const TEXT = { type: "string" };
const FLAG = { type: "boolean" };
const SECONDS = { type: "string", format: "google-duration" };
const OUTPUT = { type: "any", readOnly: true };
const record = (properties) => ({ type: "object", properties });
const IMAGE = { image: TEXT, imageProject: TEXT };
const taintConfig = record({
  architectureTaintBehavior: {
    type: "string",
    enum: ["ARCHITECTURE_TAINT_BEHAVIOR_UNSPECIFIED", "NONE", "ARM"],
  },
});
const maintenancePolicy = record({
  exclusionUntilEndOfSupport: record({ enabled: FLAG, startTime: OUTPUT, endTime: OUTPUT }),
});

/** What revision 20260901 has beyond 20260209, which the conformance data may hold. */
const ADDED = {
  NodePool: { kubeletCertInfo: OUTPUT, maintenancePolicy },
  NodeConfig: { nodeImageConfig: record(IMAGE), taintConfig },
  NodeDrainConfig: { graceTerminationDuration: SECONDS, pdbTimeoutDuration: SECONDS },
  NodeNetworkConfig: { acceleratorNetworkProfile: TEXT, network: TEXT },
  UpdateNodePoolRequest: { ...IMAGE, maintenancePolicy, taintConfig },
  LinuxNodeConfig: {
    accurateTimeConfig: record({ enablePtpKvmTimeSync: FLAG }),
    customNodeInit: record({
      initScript: record({
        args: { type: "array", items: TEXT },
        gcpSecretManagerSecretUri: TEXT,
        gcsGeneration: { type: "string", format: "int64" },
        gcsUri: TEXT,
      }),
    }),
    diskIoScheduler: record({ nodeAttachedDiskIoScheduler: TEXT, nodeSystemIoScheduler: TEXT }),
    nodeVfioConfig: record({ dmaEntryLimit: { type: "integer", format: "int32" } }),
  },
};

/** Google's description of the API. Only there when the conformance data is. */
export function apiDescription() {
  return loaded ??= readData("gke/container-v1.json.gz").then(JSON.parse).then((api) => {
    for (const [name, added] of Object.entries(ADDED)) {
      api.schemas[name].properties = { ...added, ...api.schemas[name].properties };
    }
    return api;
  });
}

const FORMATS = {
  int32: (value) => value === (value | 0),
  int64: (value) => typeof value === "string" && /^-?\d+$/.test(value),
  "google-duration": (value) => /^\d+(\.\d+)?s$/.test(value),
};

export function violations(api, schema, value, path, isRequest) {
  if (schema.$ref) return violations(api, api.schemas[schema.$ref], value, path, isRequest);
  const inside = (schema, value, key) =>
    violations(api, schema, value, `${path}.${key}`, isRequest);
  if (schema.type === "any") return [];
  if (schema.type === "array" && Array.isArray(value)) {
    return value.flatMap((item, i) => inside(schema.items, item, i));
  }
  if (schema.type === "object" && isFields(value)) {
    return Object.entries(value).flatMap(([key, member]) => {
      const known = schema.properties?.[key] ?? schema.additionalProperties;
      if (!known) {
        return (!isRequest || path.includes(".create.")) && key.startsWith("future")
          ? []
          : [`${path}.${key} is unknown`];
      }
      if (isRequest && (known.readOnly || known.deprecated)) return [`${path}.${key} is not input`];
      return inside(known, member, key);
    });
  }
  const fits = typeof value === schema.type.replace("integer", "number") && value !== null &&
    schema.type !== "object" && (schema.enum?.includes(value) ?? true) &&
    (FORMATS[schema.format]?.(value) ?? true);
  return fits ? [] : [`${path} cannot be ${JSON.stringify(value)}`];
}

/** What is wrong with a request to the GKE API and with its reply. */
export function exchangeViolations(api, { method, path, body, status, reply }) {
  const { operations, clusters } = api.resources.projects.resources.locations.resources;
  const call = [operations, clusters.resources.nodePools]
    .flatMap((resource) => Object.values(resource.methods))
    .find(({ httpMethod, flatPath }) =>
      httpMethod === method && new RegExp(`^/${flatPath.replace(/{\w+}/g, "[^/:]+")}$`).test(path)
    );
  if (!call) return [`${method} ${path} is no method`];
  if (!call.request !== !body) return [`${call.id} has the wrong body`];
  return [
    ...body ? violations(api, call.request, body, call.id, true) : [],
    ...status === 200 ? violations(api, call.response, reply, `reply of ${call.id}`, false) : [],
  ];
}
