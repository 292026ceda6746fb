import { InputError } from "../../core/errors.ts";
import { getOwn, isFields } from "../../core/json.ts";
import type { Fields } from "../../core/object.ts";
import { readConfigText } from "./system.ts";

/**
 * A cluster, user or context of a kubeconfig, or a section of one. It checks each field as it is
 * read, and its errors never quote a value, since any of them may be a secret.
 */
export class Entry {
  constructor(
    /** Such as `user "admin"`. */
    readonly label: string,
    readonly fields: Fields,
    /** The kubeconfig that holds it, as an absolute path. */
    readonly file?: string,
  ) {}

  /** As in kubectl, a field that is null or empty is not set. */
  has(field: string): boolean {
    return (getOwn(this.fields, field) ?? "") !== "";
  }

  text(field: string): string | undefined {
    return this.#checked(field, isText, "text; quote it if it looks like a number or like yes");
  }

  requiredText(field: string): string {
    const text = this.text(field);
    if (text === undefined) throw this.error(`it has no ${field}`);
    return text;
  }

  flag(field: string): boolean {
    return this.#checked(field, (value) => typeof value === "boolean", "true or false") ?? false;
  }

  texts(field: string): string[] {
    return this.#checked(field, listOf(isText), "a list of text; quote any number in it") ?? [];
  }

  section(field: string): Entry | undefined {
    const fields = this.#checked(field, isFields, "a mapping");
    return fields && new Entry(this.label, fields, this.file);
  }

  sections(field: string): Entry[] {
    const list = this.#checked(field, listOf(isFields), "a list of mappings") ?? [];
    return list.map((fields) => new Entry(this.label, fields, this.file));
  }

  /** A relative path starts from the folder of the kubeconfig that holds the entry. */
  async path(field: string): Promise<string | undefined> {
    const path = this.text(field);
    if (path === undefined || this.file === undefined) return path;
    const { resolve } = await import("node:path");
    return resolve(this.file, "..", path);
  }

  /** The PEM text in the file that `field` names, or in `field`-data. */
  async pem(field: string): Promise<string | undefined> {
    const dataField = `${field}-data`;
    this.refuseBoth(field, dataField);
    const path = await this.path(field);
    const text = path
      ? await readConfigText(path, `the ${field} of ${this.label}`, this.text(field))
      : this.#base64(dataField);
    if (text === undefined || text.includes("-----BEGIN ")) return text;
    throw this.error(`${path ?? dataField} does not hold PEM text`);
  }

  /** Whether `pem` has anything to read. */
  hasPem(field: string): boolean {
    return this.has(field) || this.has(`${field}-data`);
  }

  refuseBoth(one: string, other: string): void {
    if (!this.has(one) || !this.has(other)) return;
    throw this.error(`it has both ${one} and ${other}; remove one`);
  }

  error(cause: string): InputError {
    return new InputError([{ file: this.file, message: `Cannot use ${this.label}: ${cause}` }]);
  }

  #base64(field: string): string | undefined {
    const data = this.text(field);
    try {
      return data && Buffer.from(atob(data), "latin1").toString();
    } catch {
      throw this.error(`${field} is not base64`);
    }
  }

  #checked<T>(field: string, fits: (value: unknown) => value is T, wanted: string): T | undefined {
    if (!this.has(field)) return undefined;
    const value = this.fields[field];
    if (fits(value)) return value;
    throw this.error(`${field} must be ${wanted}`);
  }
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function listOf<T>(fits: (item: unknown) => item is T): (value: unknown) => value is T[] {
  return (value): value is T[] => Array.isArray(value) && value.every(fits);
}
