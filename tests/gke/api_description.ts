import { isFields } from "../../lib/core/json.ts";
import { readData } from "../support/conformance.ts";

let loaded;

/** Google's description of the API. Only there when the conformance data is. */
export function apiDescription() {
  return loaded ??= readData("gke/container-v1.json.gz").then(JSON.parse);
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
      if (!known) return [`${path}.${key} is unknown`];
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
