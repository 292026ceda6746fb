// What counts as a secret in an object: a Secret's values and a VM's cloud-init data, at any depth,
// since pools, Templates and snapshots hold whole objects.
import { KeelsonError } from "./errors.ts";
import { isFields, setOwn } from "./json.ts";
import { type Fields, LAST_APPLIED, type Manifest } from "./object.ts";
import { groupOf } from "./ref.ts";

export const MASK = "***";

const CLOUD_INIT = /^cloudInit(NoCloud|ConfigDrive)$/;
const USER_DATA = new Set(["userData", "userDataBase64", "networkData", "networkDataBase64"]);
const IGNITION = "kubevirt.io/ignitiondata";
const CREDENTIAL = /PASSWORD$|TOKEN$|USER_?DATA$/;
const MENTIONS_USER_DATA = /cloudInit(NoCloud|ConfigDrive)|ignitiondata/;
// Annotations in which tools keep a whole manifest, values included. Rancher's is compressed.
const MANIFEST_COPIES = [LAST_APPLIED, "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/** Gives what to show for a secret. A place names list items, so it outlasts a change of order. */
type Replace = (secret: unknown, place: string) => unknown;

export function isSecret({ apiVersion, kind }: Manifest): boolean {
  return typeof kind === "string" && /^secrets?$/i.test(kind) && groupOf(String(apiVersion)) === "";
}

/** An object or patch with its secrets hidden. Whatever holds none is shared with the original. */
export function maskSecret<T>(object: T, replace: Replace = () => MASK): T {
  return new Masker(replace).visit(object, "") as T;
}

/** Every result of a run goes through this, so it makes no garbage for an object without secrets. */
class Masker {
  readonly #path: string[] = [];
  #found = 0;

  constructor(readonly replace: Replace) {}

  visit(node: unknown, name: string): unknown {
    if (typeof node !== "object" || node === null) return node;
    this.#path.push(name);
    const shown = Array.isArray(node) ? this.#visitList(node) : this.#visitMap(node, name);
    this.#path.pop();
    return shown;
  }

  #visitList(list: Fields[]): unknown[] {
    let copy: unknown[] | undefined;
    for (let index = 0; index < list.length; index++) {
      const shown = this.visit(list[index], nameOf(list[index]));
      if (shown !== list[index]) (copy ??= [...list])[index] = shown;
    }
    return copy ?? list;
  }

  #visitMap(map: Fields, name: string): Fields {
    const foundBefore = this.#found;
    let copy: Fields | undefined;
    for (const key in map) {
      if (key === "managedFields" && name === "metadata") continue; // Large, and only names.
      const value = map[key];
      const shown = (key === "data" || key === "stringData") && isSecret(map)
        ? this.#hideData(value, key)
        : isUserData(map, this.#path, key)
        ? this.#hide(value, key)
        : this.visit(value, key);
      if (shown !== value) setOwn(copy ??= { ...map }, key, shown);
    }
    if (!isFields(map.metadata?.annotations)) return copy ?? map;
    return this.#hideCopies(copy ?? map, this.#found > foundBefore || isSecret(map));
  }

  #hideCopies(object: Fields, holdsSecrets: boolean): Fields {
    for (const key of MANIFEST_COPIES) {
      const { metadata } = object;
      const text = metadata.annotations[key];
      if (!text || !(holdsSecrets ||= MENTIONS_USER_DATA.test(text))) continue;
      const annotations = { ...metadata.annotations, [key]: this.#hide(text, key) };
      object = { ...object, metadata: { ...metadata, annotations } };
    }
    return object;
  }

  #hideData(data: unknown, name: string): unknown {
    if (!isFields(data)) return this.#hide(data, name);
    return Object.fromEntries(
      Object.keys(data).map((key) => [key, this.#hide(data[key], `${name}/${key}`)]),
    );
  }

  #hide(value: unknown, key: string): unknown {
    if (value === undefined || value === null) return value;
    this.#found++;
    return this.replace(value, `${this.#path.join("/")}/${key}`);
  }
}

function isUserData(parent: Fields, parentPlace: string[], key: string): boolean {
  // A step of a JSON patch, or a parameter that a Template fills its user data with.
  if (key === "value" && parent.op) return MENTIONS_USER_DATA.test(parent.path);
  if (key === "value") return parentPlace.at(-2) === "parameters" && CREDENTIAL.test(parent.name);
  return key === IGNITION || (USER_DATA.has(key) && CLOUD_INIT.test(parentPlace.at(-1) ?? ""));
}

function nameOf(item: Fields | undefined): string {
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
