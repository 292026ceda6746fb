// What counts as a secret in an object: a Secret's values and a VM's cloud-init data, at any depth,
// since pools, Templates and snapshots hold whole objects.
import { KeelsonError } from "./errors.ts";
import { isFields, setOwn } from "./json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "./object.ts";
import { groupOf } from "./ref.ts";

export const MASK = "***";

const CLOUD_INIT = /^cloudInit(NoCloud|ConfigDrive)\/(user|network)Data(Base64)?$/;
const IGNITION = "kubevirt.io/ignitiondata";
const CREDENTIAL = /PASSWORD$|TOKEN$|USER_?DATA$/;
const MENTIONS_USER_DATA = /cloudInit(NoCloud|ConfigDrive)|ignitiondata/;
// Annotations in which tools keep a whole manifest, values included. Rancher's is compressed.
const MANIFEST_COPIES = [LAST_APPLIED, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/** Gives what to show for a secret. A place names list items, so it outlasts a change of order. */
type Replace = (secret: unknown, place: string) => unknown;

export function isSecret({ apiVersion, kind }: Manifest): boolean {
  return /^secrets?$/i.test(kind ?? "") && groupOf(String(apiVersion)) === "";
}

/** An object or patch with its secrets hidden. Whatever holds none is shared with the original. */
export function maskSecret<T>(object: T, replace: Replace = () => MASK): T {
  const path: string[] = [];
  let found = 0;

  function hide(value: unknown, key: string): unknown {
    if (value === undefined || value === null) return value;
    found++;
    return replace(value, [...path, key].join("/"));
  }

  function visit(node: unknown, name: string): unknown {
    if (typeof node !== "object" || node === null) return node;
    const fields = node as Fields;
    const foundBefore = found;
    const isOfSecret = typeof fields.kind === "string" && isSecret(fields);
    let copy: Fields | undefined;
    path.push(name);
    for (const key of Object.keys(fields)) {
      if (key === "managedFields" && name === "metadata") continue; // Large, and only names.
      const value = fields[key];
      const isData = isOfSecret && (key === "data" || key === "stringData");
      const shown = isData && isFields(value)
        ? Object.fromEntries(
          Object.keys(value).map((one) => [one, hide(value[one], `${key}/${one}`)]),
        )
        : isData || isUserData(fields, path, key)
        ? hide(value, key)
        : visit(value, Array.isArray(node) ? nameOf(value) : key);
      if (shown !== value) {
        setOwn(copy ??= Array.isArray(node) ? [...node] : { ...node }, key, shown);
      }
    }
    for (const key of isFields(fields.metadata?.annotations) ? MANIFEST_COPIES : []) {
      const { metadata } = copy ?? fields;
      const text = metadata.annotations[key];
      if (!text || !(isOfSecret || found > foundBefore || MENTIONS_USER_DATA.test(text))) continue;
      const annotations = { ...metadata.annotations, [key]: hide(text, key) };
      copy = { ...copy ?? fields, metadata: { ...metadata, annotations } };
    }
    path.pop();
    return copy ?? node;
  }

  return visit(object, "") as T;
}

function isUserData(parent: Fields, parentPlace: string[], key: string): boolean {
  // A step of a JSON patch, or a parameter that a Template fills its user data with.
  if (key === "value" && parent.op) return MENTIONS_USER_DATA.test(parent.path);
  if (key === "value") return parentPlace.at(-2) === "parameters" && CREDENTIAL.test(parent.name);
  return key === IGNITION ||
    (key.includes("Data") && CLOUD_INIT.test(`${parentPlace.at(-1)}/${key}`));
}

function nameOf(item: Fields | null): string {
  const name = item?.name ?? item?.metadata?.name;
  return typeof name === "string" ? name : "";
}

/** All that `maskSecret` hides, by place. */
export function secretsByPlace(object: unknown): Map<string, unknown[]> {
  const secrets = new Map<string, unknown[]>();
  maskSecret(object, (secret, place) => {
    if (!secrets.get(place)?.push(secret)) secrets.set(place, [secret]);
    return secret;
  });
  return secrets;
}

/** The text of all that `maskSecret` hides in an object, a patch or a list of them. */
export function secretsOf(object: unknown): string[] {
  return leavesOf([...secretsByPlace(object).values()]);
}

export function leavesOf(value: unknown): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

/**
 * What to throw for an error of a script's function, if the object that it was given holds secrets:
 * the error may quote any part of them, in any encoding.
 */
export function withheldError(what: string, object: Manifest, error: unknown): Error | undefined {
  if (!isSecret(object) && secretsByPlace(object).size === 0) return undefined;
  const type = error instanceof Error ? error.constructor.name : "value";
  return new KeelsonError(`${what}; the ${type} is left out, since it may quote secret values`);
}
