import { check } from "../core/check.ts";
import { InputError } from "../core/errors.ts";
import type { Fields } from "../core/object.ts";
import { alternatives } from "../core/problems.ts";
import { anyOf, choice, closed, FUNCTION, MAP, type Rule, text } from "../core/rules.ts";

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

/** No message quotes a value, since a secret may have been put in the wrong place. */
function secret(expected: string, valid: RegExp): Rule {
  return { ...text(expected, valid), secret: true };
}

const FORMS = {
  keyFile: secret("a path; pass contents as key", /^(?!(?=.*private.key).*[{\n])\s*\S/is),
  key: anyOf(secret("text that is not empty", /\S/), MAP),
  machineAccount: secret('an address or "default"', /^(default|[-\w.+]+@[-\w.]+)$/),
  accessToken: anyOf(secret("text that is not empty", /\S/), FUNCTION),
};

export const CREDENTIALS: Rule = anyOf(
  secret('"application-default"', /^application-default$/),
  closed(FORMS, {
    check(given, problems): void {
      const [value, ...others] = Object.values(given);
      if (value !== undefined && others.length === 0) return;
      problems.lacks(["credentials"], `expected just one of ${alternatives(Object.keys(FORMS))}`);
    },
  }),
);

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
  const kind = process.env.GCP_AUTH_KIND || undefined;
  const kinds = ["application", "serviceaccount", "machineaccount", "accesstoken"];
  check("GCP_AUTH_KIND", kind, choice(...kinds));
  const possible = VARIABLES.filter((variable) => !kind || variable.kind === kind);
  const [chosen, rival] = possible.filter(({ name }) => process.env[name]);
  if (chosen && rival) {
    throw new InputError(`Both ${chosen.name} and ${rival.name} are set: unset one`);
  }
  if (chosen) return { [chosen.form]: process.env[chosen.name] } as GkeCredentials;
  if (!kind || kind === "application") return "application-default";
  if (kind === "machineaccount") return { machineAccount: "default" };
  const needed = possible.map(({ name }) => name).join(" or ");
  throw new InputError(`GCP_AUTH_KIND is ${kind}, which needs ${needed}`);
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
