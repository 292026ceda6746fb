import { isBase64, unwrapBase64 } from "../core/names.ts";
import type { Fields } from "../core/object.ts";
import { MOST_WEIGHT } from "./draft.ts";
import { numbered } from "./entries.ts";
import type { Field } from "./field.ts";

/** How to read each key, by its spelling of today. */
type Readers = Record<string, (field: Field) => unknown>;

const TLS_CONFIG: Readers = {
  insecure: boolean,
  serverName: text,
  certFile: text,
  keyFile: text,
  caFile: text,
  certData: base64,
  keyData: base64,
  caData: base64,
};

const EXTENDER: Readers = {
  urlPrefix: text,
  filterVerb: text,
  preemptVerb: text,
  prioritizeVerb: text,
  bindVerb: text,
  weight: (field) => field.integer(0, MOST_WEIGHT),
  enableHTTPS: boolean,
  tlsConfig: (field) => readMap(field, TLS_CONFIG),
  httpTimeout: duration,
  nodeCacheCapable: boolean,
  ignorable: boolean,
};

export function convertExtenders(extenders: Field): Fields[] {
  const managed = new Set<string>();
  const resource: Readers = {
    name: (field) => managedName(field, managed),
    ignoredByScheduler: boolean,
  };
  const managedResources = (list: Field): unknown =>
    list.items().map((item) => readMap(item, resource, "name"));
  let binder: Field | undefined;
  return numbered("Extender", extenders).map((whole) => {
    const extender = readMap(whole, { ...EXTENDER, managedResources });
    if (extender.prioritizeVerb && !extender.weight) {
      whole.fail("has a prioritizeVerb, so it needs a weight of at least 1");
    }
    if (extender.bindVerb) {
      if (binder) whole.fail(`has a bindVerb, as ${binder.subject} does, and only one may bind`);
      binder ??= whole;
    }
    return extender;
  });
}

function readMap(field: Field, readers: Readers, required?: string): Fields {
  const members = Object.entries(field.members(Object.keys(readers)) ?? {})
    .filter(([key, member]) => member.given || key === required);
  return Object.fromEntries(members.map(([key, member]) => [key, readers[key]?.(member)]));
}

function boolean(field: Field): boolean | undefined {
  return field.boolean();
}

/** Policies often spell out an unused verb as `""`. */
function text(field: Field): string | undefined {
  return field.value === "" ? "" : field.text();
}

function base64(field: Field): string | undefined {
  const data = text(field);
  return isBase64(unwrapBase64(data ?? "")) ? data : field.fail("must be base64");
}

const GO_DURATION = /^(?:\d+(?:\.\d+)?(?:ns|us|ms|s|m|h))+$/;

function duration(field: Field): string | undefined {
  const { value } = field;
  if (typeof value === "string" && GO_DURATION.test(value)) return value;
  const isWhole = typeof value === "bigint" || Number.isSafeInteger(value);
  if (isWhole && Number(value) >= 0) return `${value}ns`;
  return field.expected('a number of nanoseconds, or a duration such as "30s"');
}

function managedName(field: Field, managed: Set<string>): string | undefined {
  const name = field.label();
  if (name === undefined) return undefined;
  if (!name.includes("/") || name.includes("kubernetes.io/") || name.startsWith("requests.")) {
    return field.fail(`"${name}" is not an extended resource, such as example.com/gpu`);
  }
  if (managed.has(name)) return field.fail(`"${name}" is managed twice`);
  managed.add(name);
  return name;
}
