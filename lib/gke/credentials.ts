import { InputError } from "../core/errors.ts";
import { isFields } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { checkChoice, checkKeys } from "../core/options.ts";

/**
 * Who to act as: Google's Application Default Credentials; a service account's JSON key, by its
 * path or its contents; an account of the machine that this runs on, by its address or as
 * `"default"`; or a ready access token, for which a function is asked before every request.
 */
export type GkeCredentials =
  | "application-default"
  | { keyFile: string }
  | { key: string | Fields }
  | { machineAccount: string }
  | { accessToken: string | (() => string | Promise<string>) };

const FORMS = ["keyFile", "key", "machineAccount", "accessToken"];

// One of Google's access tokens, JSON or a JWT in base64, or a long run of random text.
const LIKE_A_SECRET = /^(ya29\.|eyJ|ewo)|[{\n]|[\w+=-]{64}/;

// The variables and the kinds are those of Ansible's modules for Google Cloud.
const VARIABLES = [
  { name: "GCP_SERVICE_ACCOUNT_FILE", form: "keyFile", kind: "serviceaccount" },
  { name: "GCP_SERVICE_ACCOUNT_CONTENTS", form: "key", kind: "serviceaccount" },
  { name: "GCP_SERVICE_ACCOUNT_EMAIL", form: "machineAccount", kind: "machineaccount" },
  { name: "GCP_ACCESS_TOKEN", form: "accessToken", kind: "accesstoken" },
];

export function credentialsFromEnvironment(): GkeCredentials {
  const kind = Deno.env.get("GCP_AUTH_KIND") || undefined;
  const kinds = ["application", "serviceaccount", "machineaccount", "accesstoken"];
  checkChoice("GCP_AUTH_KIND", kind, kinds);
  const possible = VARIABLES.filter((variable) => !kind || variable.kind === kind);
  const [chosen, rival] = possible.filter(({ name }) => Deno.env.get(name));
  if (chosen && rival) {
    throw new InputError(`Both ${chosen.name} and ${rival.name} are set: unset one`);
  }
  if (chosen) return { [chosen.form]: Deno.env.get(chosen.name) } as GkeCredentials;
  if (!kind || kind === "application") return "application-default";
  if (kind === "machineaccount") return { machineAccount: "default" };
  const needed = possible.map(({ name }) => name).join(" or ");
  throw new InputError(`GCP_AUTH_KIND is ${kind}, which needs ${needed}`);
}

/** No message quotes a value, since a secret may have been put in the wrong place. */
export function checkCredentials(credentials: unknown): void {
  if (credentials === "application-default") return;
  const [entry, ...others] = isFields(credentials) ? Object.entries(credentials) : [];
  if (!entry || others.length > 0) {
    throw new InputError(
      `Cannot use credentials: expected "application-default" or just one of ${FORMS.join(", ")}`,
    );
  }
  const [form, value] = entry;
  checkKeys("form of credentials", { [form]: value }, FORMS);
  if (form === "key" && isFields(value)) return;
  if (form === "accessToken" && typeof value === "function") return;
  if (typeof value !== "string" || value.trim() === "") {
    throw new InputError(`Cannot use credentials: ${form} is empty or is not text`);
  }
  if (form === "keyFile" && /private.key/i.test(value) && /[{\n]/.test(value)) {
    throw new InputError("Cannot use credentials: keyFile takes a path; pass contents as key");
  }
  if (form === "machineAccount" && !/^(default|[-\w.+]+@[-\w.]+)$/.test(value)) {
    throw new InputError('Cannot use credentials: machineAccount takes an address or "default"');
  }
}

/** An error names the path only if it looks like one, and not like the secret given in its place. */
export async function readCredentialFile(
  path: string,
  role: string,
  signal?: AbortSignal,
): Promise<string> {
  const { readText } = await import("../manifests/read_text.ts");
  try {
    return await readText(path, { signal });
  } catch (error) {
    if (!(error instanceof InputError) || !LIKE_A_SECRET.test(path)) throw error;
    throw new InputError(`${role} cannot be read: give its path, not its contents`);
  }
}
